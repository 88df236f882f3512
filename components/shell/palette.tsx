import { Command } from "cmdk";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { can } from "@/lib/model/permissions";
import { VERB_WORDS } from "@/lib/model/wording";
import { AgentStatus } from "../agent/agent-status";
import { useMe } from "../data/me";
import { useFleet, useFleetGate } from "../data/queries";
import { Dialog } from "../ui/dialog";
import { Name } from "../ui/text";
import { VERB_ICONS, verbsFor } from "../verbs/verb-buttons";
import { useDialogs } from "./dialogs";
import { rankOf } from "./palette-rank";

const MAX_PER_GROUP = 10;

const GROUP_CLASS =
  "[&_[cmdk-group-heading]]:px-2.5 [&_[cmdk-group-heading]]:py-1.5 [&_[cmdk-group-heading]]:text-faint [&_[cmdk-group-heading]]:text-xs";

interface Entry {
  key: string;
  text: string;
  issue?: string;
  content: ReactNode;
  run(): void;
}

export function Palette(): ReactNode {
  const [search, setSearch] = useState("");
  const { close, open, openVerb } = useDialogs();
  const me = useMe();
  const router = useRouter();
  const agents = (useFleet().data ?? []).filter((agent) => !agent.endedAt);
  const isFleetPaused = Boolean(useFleetGate().data?.gate);
  const visit = (href: string) => (): void => {
    close();
    router.push(href);
  };
  const plain = (text: string, run: () => void): Entry => ({ key: text, text, content: text, run });

  const groups: Record<string, Entry[]> = {
    Agents: agents.map((agent) => ({
      key: agent.id,
      text: agent.name,
      issue: agent.issue ?? "",
      content: (
        <>
          <span className="mr-auto truncate">
            <Name>{agent.name}</Name>
          </span>
          <AgentStatus agent={agent} />
        </>
      ),
      run: visit(`/agents/${agent.id}`),
    })),
    Verbs: (search && can(me, "request operations") ? agents : []).flatMap((agent) =>
      verbsFor(agent).map((verb) => {
        const Icon = VERB_ICONS[verb];
        return {
          key: `${verb} ${agent.id}`,
          text: `${VERB_WORDS[verb].label} ${agent.name}`,
          content: (
            <>
              <Icon className="size-3.5 shrink-0 text-faint" />
              <span className="truncate">
                {VERB_WORDS[verb].label} <Name>{agent.name}</Name>…
              </span>
            </>
          ),
          run: () => openVerb(verb, [agent]),
        };
      }),
    ),
    Curfew: [
      ...(can(me, "pause the whole fleet")
        ? [
            plain("Pause all…", () => open({ kind: "pause-all" })),
            ...(isFleetPaused ? [plain("Unpause all…", () => open({ kind: "unpause-all" }))] : []),
            plain("Stop all…", () => open({ kind: "stop-all" })),
          ]
        : []),
      plain("Go to the fleet", visit("/")),
      plain("Go to approvals", visit("/approvals")),
      plain("Go to spend", visit("/spend")),
      plain("Go to history", visit("/history")),
      plain("Go to settings", visit("/settings")),
      ...(can(me, "spawn agents") ? [plain("New agent…", () => open({ kind: "new-agent" }))] : []),
      ...(can(me, "adopt agents") ? [plain("Adopt a session…", () => open({ kind: "adopt" }))] : []),
    ],
  };
  const matching = Object.entries(groups)
    .map(([heading, entries]) => ({
      heading,
      shown: entries
        .flatMap((entry) => {
          const rank = rankOf(search, entry.text, entry.issue);
          return rank === null ? [] : [{ ...entry, rank: search.trim() ? rank : 0 }];
        })
        .sort((a, b) => a.rank - b.rank)
        .slice(0, MAX_PER_GROUP),
    }))
    .filter(({ shown }) => shown.length > 0)
    .sort((a, b) => (a.shown[0]?.rank ?? 0) - (b.shown[0]?.rank ?? 0));

  return (
    <Dialog bare title="Go to an agent, or act on one" onClose={close}>
      <Command
        shouldFilter={false}
        vimBindings={false}
        label="Agents and verbs"
        className="flex min-h-0 flex-col"
      >
        <Command.Input
          data-autofocus
          value={search}
          onValueChange={setSearch}
          placeholder="An agent's name, or a verb and a name…"
          className="h-12 shrink-0 border-b px-4 text-[15px] outline-none placeholder:text-faint"
        />
        <Command.List className="max-h-110 overflow-y-auto p-1.5">
          <Command.Empty className="py-8 text-center text-muted">Nothing matches.</Command.Empty>
          {matching.map(({ heading, shown }) => (
            <Command.Group key={heading} heading={heading} className={GROUP_CLASS}>
              {shown.map(({ key, content, run }) => (
                <Command.Item
                  key={key}
                  value={key}
                  onSelect={run}
                  className="flex h-9 cursor-pointer items-center gap-2 rounded-md px-2.5 data-[selected=true]:bg-ink/7"
                >
                  {content}
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Dialog>
  );
}
