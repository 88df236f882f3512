import clsx from "clsx";
import { Command } from "cmdk";
import { ChevronDown } from "lucide-react";
import { Popover } from "radix-ui";
import { type ReactNode, useState } from "react";
import { idTag } from "@/lib/model/outcome-facts";
import type { LoggedAgents } from "@/lib/model/shapes/log";
import { groupBy } from "@/lib/util/collections";
import { explain } from "@/lib/util/errors";
import { useRead } from "../data/queries";
import { CONTROL_CLASS } from "../ui/fields";
import { Name, Tag, Timestamp } from "../ui/text";

interface AgentFilterProps {
  /** An agent's id, or a name for every agent that has had it. */
  value: string | null;
  onChange(value: string | null): void;
}

interface Choice {
  value: string | null;
  content: ReactNode;
}

type LoggedAgent = LoggedAgents["agents"][number];

function AgentName({ agent }: { agent: LoggedAgent }): ReactNode {
  return (
    <span className="flex min-w-0 items-center gap-1.5">
      <span className="truncate">
        <Name>{agent.name}</Name>
      </span>{" "}
      {agent.hasNamesake && <Tag>{idTag(agent.id)}</Tag>}
    </span>
  );
}

function choicesOf(agents: LoggedAgent[]): Choice[] {
  return [...groupBy(agents, ({ name }) => name)].flatMap(([name, namesakes]) => {
    const each = namesakes.map((agent) => ({
      value: agent.id,
      content: (
        <>
          <AgentName agent={agent} />
          <p className="truncate text-muted text-xs">
            <Timestamp at={agent.createdAt} /> · <bdi>{agent.workspace}</bdi>
            {agent.issue && <bdi> · {agent.issue}</bdi>}
          </p>
        </>
      ),
    }));
    const all = {
      value: name,
      content: (
        <>
          Every agent called <Name>{name}</Name>
        </>
      ),
    };
    return namesakes.length > 1 ? [all, ...each] : each;
  });
}

function AgentSearch({ value, onChange }: AgentFilterProps): ReactNode {
  const [search, setSearch] = useState("");
  const { data, error, isPlaceholderData } = useRead(
    "GET /log/agents",
    { topics: ["records"], keepPrevious: true },
    { search },
  );
  const choices = [
    ...(value && !search ? [{ value: null, content: "Any agent" }] : []),
    ...choicesOf(data?.agents ?? []),
  ];
  const note = error
    ? explain(error)
    : !data
      ? "Loading agents…"
      : data.truncated
        ? "Type to find older agents."
        : choices.length === 0 && "No agent matches.";
  return (
    <Command label="Find an agent" shouldFilter={false}>
      <Command.Input
        value={search}
        onValueChange={setSearch}
        maxLength={200}
        placeholder="Name, issue or id"
        className={clsx(CONTROL_CLASS, "w-full")}
      />
      <Command.List label="Agents" className="mt-1 max-h-72 overflow-y-auto">
        {choices.map((choice) => (
          <Command.Item
            key={choice.value}
            value={choice.value ?? "any agent"}
            // Enter must not pick from the answer to an earlier search.
            onSelect={() => !isPlaceholderData && onChange(choice.value)}
            className="cursor-pointer truncate rounded-md px-2 py-1.5 data-[selected=true]:bg-ink/7"
          >
            {choice.content}
          </Command.Item>
        ))}
      </Command.List>
      {note && <p className="px-2 py-1.5 text-muted text-xs">{note}</p>}
    </Command>
  );
}

/** The address holds an id, and the button shows whose it is. */
function ChosenAgent({ value }: { value: string }): ReactNode {
  const { data } = useRead("GET /log/agents", { topics: ["records"] }, { search: value, limit: 1 });
  const agent = data?.agents.find(({ id }) => id === value);
  return agent ? <AgentName agent={agent} /> : <bdi className="truncate">{value}</bdi>;
}

/** It asks the server as you type, so it reaches any agent, however old. */
export function AgentFilter({ value, onChange }: AgentFilterProps): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <Popover.Root open={isOpen} onOpenChange={setIsOpen}>
      <Popover.Trigger
        className={clsx(
          CONTROL_CLASS,
          "flex max-w-56 shrink-0 items-center gap-1.5 pr-2!",
          value ? "border-accent/60!" : "text-muted",
        )}
      >
        <span className={value ? "sr-only" : undefined}>Agent</span> {value && <ChosenAgent value={value} />}
        <ChevronDown className="size-3.5 shrink-0 text-faint" />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="Filter by agent"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="z-50 w-80 rounded-lg border border-line-strong bg-raised p-1.5 shadow-xl outline-none"
        >
          <AgentSearch
            value={value}
            onChange={(chosen) => {
              onChange(chosen);
              setIsOpen(false);
            }}
          />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
