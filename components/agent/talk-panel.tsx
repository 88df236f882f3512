import { Tabs } from "radix-ui";
import { type ReactNode, useRef, useState } from "react";
import { isLive } from "@/lib/model/phases";
import type { AgentView } from "@/lib/model/shapes/agents";
import { IfAllowed } from "../data/me";
import { useConversation, useScreen } from "../data/queries";
import { CopyCommand } from "../ui/copy-command";
import { LoadState } from "../ui/load-state";
import { Panel } from "../ui/panel";
import { TAB_CLASS } from "../ui/tabs";
import { Conversation } from "./conversation";
import { MessageBox } from "./message-box";
import { Terminal } from "./terminal";
import { TerminalKeys } from "./terminal-keys";

const FIRST_ITEMS = 100;
const MAX_ITEMS = 2000;

interface ScreenProps {
  query: ReturnType<typeof useScreen>;
  title: string;
  onChoose(): void;
}

function Screen({ query, title, onChoose }: ScreenProps): ReactNode {
  const screen = query.data;
  if (!screen) return <LoadState what="its terminal" query={query} />;
  if (screen.text || screen.attachCommand)
    return <Terminal label={`${title} output`} text={screen.text ?? ""} onChoose={onChoose} />;
  return (
    <p className="p-4 text-muted">
      {screen.live
        ? "It runs in a terminal or editor that Curfew cannot read."
        : "No output was saved, or it was purged."}
    </p>
  );
}

/** Its conversation and its terminal, as two tabs where it has both, and the ways to talk to it. */
export function TalkPanel({ agent }: { agent: AgentView }): ReactNode {
  const [last, setLast] = useState(FIRST_ITEMS);
  const [chosen, setChosen] = useState<string>();
  const reading = useConversation(agent.id, last, isLive(agent));
  const query = useScreen(agent.id);
  const screen = query.data;
  const { items = [], hasEarlier } = reading.data ?? {};
  const screenTitle = (screen?.live ?? true) ? "Terminal" : "Last screen";
  const keyboard = useRef<HTMLInputElement>(null);
  const { question, activity } = agent;
  const needsTerminal = activity === "waiting" && !question?.takesText && !question?.options.length;
  const isReading =
    items.length > 0 && (chosen ?? (needsTerminal ? "terminal" : "conversation")) === "conversation";
  const error = isReading ? reading.error : query.error;
  const freshness = error ? `Not updating: ${error.message}` : agent.frozen ? "Frozen" : "Live";
  const tabs = items.length > 0 && (
    <Tabs.List aria-label="What to show" className="flex shrink-0 gap-5 self-end">
      <Tabs.Trigger value="conversation" className={TAB_CLASS}>
        Conversation
      </Tabs.Trigger>
      <Tabs.Trigger value="terminal" className={TAB_CLASS}>
        {screenTitle}
      </Tabs.Trigger>
    </Tabs.List>
  );
  const terminal = <Screen query={query} title={screenTitle} onChoose={() => keyboard.current?.focus()} />;
  return (
    <Tabs.Root value={isReading ? "conversation" : "terminal"} onValueChange={setChosen}>
      <Panel
        flush
        title={isReading ? "Conversation" : screenTitle}
        tabs={tabs}
        aside={screen && (screen.live ? freshness : !isReading && "Saved when it stopped")}
      >
        {tabs ? (
          <>
            <Tabs.Content value="conversation" tabIndex={-1}>
              <Conversation
                items={items}
                onEarlier={
                  hasEarlier && last < MAX_ITEMS ? () => setLast(Math.min(MAX_ITEMS, last * 3)) : undefined
                }
              />
            </Tabs.Content>
            <Tabs.Content value="terminal" tabIndex={-1}>
              {terminal}
            </Tabs.Content>
          </>
        ) : (
          terminal
        )}
        <div className="space-y-2.5 p-3 empty:hidden">
          {screen?.acceptsKeys && !isReading && (
            <IfAllowed to="type into terminals">
              <TerminalKeys ref={keyboard} agentId={agent.id} />
            </IfAllowed>
          )}
          {screen?.acceptsMessages && (
            <IfAllowed to="tell agents">
              <MessageBox agent={agent} />
            </IfAllowed>
          )}
          {screen?.attachCommand && <CopyCommand command={`curfew attach ${agent.id}`} />}
        </div>
      </Panel>
    </Tabs.Root>
  );
}
