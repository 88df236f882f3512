import { SendHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AgentView } from "@/lib/agents/view";
import type { Input } from "@/lib/drivers/contract";
import { useScreen } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { CopyCommand } from "../ui/copy-command";
import { CONTROL_CLASS } from "../ui/fields";
import { LoadState } from "../ui/load-state";
import { ErrorNotice } from "../ui/notice";
import { Panel } from "../ui/panel";
import { Terminal } from "./terminal";

const KEY_CAPS: Record<string, string> = { Escape: "Esc", Up: "↑", Down: "↓", Left: "←", Right: "→" };
const ANSWER_KEYS = ["Enter", "Escape", "Up", "Down", "Left", "Right", ..."yn123456789"];

function InputBar({ agentId }: { agentId: string }): ReactNode {
  const [text, setText] = useState("");
  const typing = useAction(useActions().typeInto);
  const send = (input: Input, onSuccess?: () => void): void =>
    typing.mutate({ agentId, input }, { onSuccess });
  return (
    <>
      <form
        className="flex gap-2"
        onSubmit={(event) => {
          event.preventDefault();
          if (text.trim() && !typing.isPending) send({ text }, () => setText(""));
        }}
      >
        <input
          aria-label="Message"
          placeholder="Send a message to this agent"
          autoComplete="off"
          value={text}
          onChange={(event) => setText(event.target.value)}
          className={`${CONTROL_CLASS} min-w-0 flex-1`}
        />
        <Button type="submit" disabled={!text.trim() || typing.isPending}>
          <SendHorizontal /> Send
        </Button>
      </form>
      <fieldset className="flex flex-wrap items-center gap-1">
        <legend className="float-left mr-1.5 text-faint text-xs">Answer a prompt</legend>
        {ANSWER_KEYS.map((key) => (
          <Button
            key={key}
            size="small"
            aria-label={`Press ${key}`}
            className="min-w-8 font-mono sm:min-w-6.5"
            onClick={() => send({ key })}
          >
            {KEY_CAPS[key] ?? key}
          </Button>
        ))}
      </fieldset>
      <ErrorNotice error={typing.error} />
    </>
  );
}

export function TerminalPanel({ agent }: { agent: AgentView }): ReactNode {
  const query = useScreen(agent.id);
  const screen = query.data;
  if (!screen)
    return (
      <Panel flush title="Terminal">
        <LoadState what="its terminal" query={query} />
      </Panel>
    );
  const title = screen.live ? "Terminal" : "Last screen";
  const freshness = query.error ? `Not updating: ${query.error.message}` : agent.frozen ? "Frozen" : "Live";
  return (
    <Panel flush title={title} aside={screen.live ? freshness : "Saved when it stopped"}>
      {screen.text || screen.live ? (
        <Terminal label={`${title} output`} text={screen.text ?? ""} />
      ) : (
        <p className="p-4 text-muted">It had printed nothing.</p>
      )}
      {screen.attachCommand && (
        <div className="space-y-2.5 p-3">
          {screen.acceptsInput && <InputBar agentId={agent.id} />}
          <CopyCommand command={`curfew attach ${agent.id}`} />
        </div>
      )}
    </Panel>
  );
}
