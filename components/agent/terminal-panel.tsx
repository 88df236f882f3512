import type { ReactNode } from "react";
import { ANSWER_KEYS } from "@/lib/model/keys";
import type { AgentView } from "@/lib/model/shapes/agents";
import { IfAllowed } from "../data/me";
import { useScreen } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { CopyCommand } from "../ui/copy-command";
import { LoadState } from "../ui/load-state";
import { ErrorNotice } from "../ui/notice";
import { Panel } from "../ui/panel";
import { MessageBox } from "./message-box";
import { Terminal } from "./terminal";

const KEY_CAPS: Record<string, string> = { Up: "↑", Down: "↓", Left: "←", Right: "→" };

function AnswerKeys({ agentId }: { agentId: string }): ReactNode {
  const press = useAction(useActions().press);
  return (
    <>
      <fieldset className="flex flex-wrap items-center gap-1">
        <legend className="float-left mr-1.5 text-faint text-xs">Answer a prompt</legend>
        {ANSWER_KEYS.map((key) => (
          <Button
            key={key}
            size="small"
            aria-label={`Press ${key}`}
            className="min-w-8 font-mono sm:min-w-6.5"
            onClick={() => press.mutate({ agentId, key })}
          >
            {KEY_CAPS[key] ?? key}
          </Button>
        ))}
      </fieldset>
      <ErrorNotice error={press.error} />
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
      {screen.text || screen.attachCommand ? (
        <Terminal label={`${title} output`} text={screen.text ?? ""} />
      ) : (
        <p className="p-4 text-muted">
          {screen.live
            ? "It runs in a terminal or editor that Curfew cannot read."
            : "No output was saved, or it was purged."}
        </p>
      )}
      <div className="space-y-2.5 p-3 empty:hidden">
        {screen.acceptsMessages && (
          <IfAllowed to="tell agents">
            <MessageBox agent={agent} />
          </IfAllowed>
        )}
        {screen.acceptsKeys && (
          <IfAllowed to="type into terminals">
            <AnswerKeys agentId={agent.id} />
          </IfAllowed>
        )}
        {screen.attachCommand && <CopyCommand command={`curfew attach ${agent.id}`} />}
      </div>
    </Panel>
  );
}
