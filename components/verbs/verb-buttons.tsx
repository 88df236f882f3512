import { CircleStop, Ellipsis, type LucideIcon, Moon, OctagonX, Pause, Play, Power, Sun } from "lucide-react";
import type { ReactNode } from "react";
import type { Verb } from "@/db/types";
import { whyUnavailable } from "@/lib/model/availability";
import { hasEnded } from "@/lib/model/phases";
import type { AgentView } from "@/lib/model/shapes/agents";
import { VERB_WORDS } from "@/lib/model/wording";
import { useCan } from "../data/me";
import { useDialogs } from "../shell/dialogs";
import { Button, type ButtonLook } from "../ui/button";
import { Menu, MenuItem, MenuLabel } from "../ui/menu";

export const VERB_ICONS: Record<Verb, LucideIcon> = {
  kill: Power,
  "force-kill": OctagonX,
  hibernate: Moon,
  wake: Sun,
  pause: Pause,
  unpause: Play,
  interrupt: CircleStop,
};

/** Each verb or its opposite, whichever fits the agent's current state. */
export function verbsFor(agent: AgentView): Verb[] {
  if (agent.dismissed) return [];
  const sweep: Verb[] = agent.survivors > 0 || !agent.endedAt ? ["kill"] : [];
  if (agent.phase === "terminated") return sweep;
  if (hasEnded(agent)) return [agent.gate ? "unpause" : "wake", ...sweep];
  const isHeld = agent.gate !== null || agent.phase === "paused";
  const hasTurn = agent.isInterruptible && agent.activity !== "idle";
  return [
    ...(hasTurn ? (["interrupt"] as const) : []),
    isHeld ? "unpause" : "pause",
    agent.phase === "hibernated" ? "wake" : "hibernate",
    "kill",
    "force-kill",
  ];
}

const ORDER: Verb[] = ["interrupt", "pause", "unpause", "hibernate", "wake", "kill", "force-kill"];

/** Each verb that fits any of these agents, with the ones that it fits. */
export function verbsAmong(agents: AgentView[]): { verb: Verb; targets: AgentView[] }[] {
  return ORDER.map((verb) => ({
    verb,
    targets: agents.filter((agent) => verbsFor(agent).includes(verb) && !whyUnavailable(verb, agent)),
  })).filter(({ targets }) => targets.length > 0);
}

interface VerbButtonProps extends ButtonLook {
  verb: Verb;
  agent: AgentView;
  className?: string;
  withIcon?: boolean;
}

/** An unavailable verb still opens its dialog, which says why: a disabled button could not, on a phone. */
function VerbButton({ verb, agent, withIcon, ...look }: VerbButtonProps): ReactNode {
  const { openVerb } = useDialogs();
  const Icon = VERB_ICONS[verb];
  const { label } = VERB_WORDS[verb];
  const obstacle = whyUnavailable(verb, agent);
  return (
    <Button
      {...look}
      aria-label={`${label} ${agent.name}`}
      title={obstacle?.message}
      onClick={() => openVerb(verb, [agent])}
    >
      {withIcon && <Icon />}
      <span className={obstacle ? "text-faint line-through" : undefined}>{label}</span>
    </Button>
  );
}

/** The other verbs are only in the row's menu. */
const ROW_WIDTHS: Partial<Record<Verb, string>> = {
  pause: "w-16 max-md:hidden",
  unpause: "w-16 max-md:hidden",
  hibernate: "w-18 max-md:hidden",
  wake: "w-18 max-md:hidden",
  kill: "w-10",
};

export function RowVerbs({ agent }: { agent: AgentView }): ReactNode {
  const { openVerb } = useDialogs();
  const verbs = verbsFor(agent);
  if (!useCan("request operations") || verbs.length === 0) return null;
  // A gated agent that runs, because its freeze failed or was undone, can be paused again.
  const inMenu: Verb[] = agent.gate && agent.phase === "running" ? ["pause", ...verbs] : [...verbs];
  // One that is set to sleep later can be set to wake.
  if (!verbs.includes("wake") && agent.scheduled.some(({ verb }) => verb === "hibernate"))
    inMenu.push("wake");
  return (
    <div className="flex justify-end">
      {verbs
        .filter((verb) => ROW_WIDTHS[verb])
        .map((verb) => (
          <VerbButton
            key={verb}
            verb={verb}
            agent={agent}
            size="small"
            variant={verb === "kill" ? "ghost-danger" : "ghost"}
            className={ROW_WIDTHS[verb]}
          />
        ))}
      {!verbs.includes("kill") && <span className="w-10" />}
      <Menu
        trigger={
          <Button variant="ghost" size="small" aria-label={`More for ${agent.name}`}>
            <Ellipsis />
          </Button>
        }
      >
        <MenuLabel>{agent.name}</MenuLabel>
        {inMenu.map((verb) => {
          const Icon = VERB_ICONS[verb];
          return (
            <MenuItem key={verb} danger={verb.endsWith("kill")} onSelect={() => openVerb(verb, [agent])}>
              <Icon /> {VERB_WORDS[verb].label}…
            </MenuItem>
          );
        })}
      </Menu>
    </div>
  );
}

export function PageVerbs({ agent }: { agent: AgentView }): ReactNode {
  if (!useCan("request operations")) return null;
  return (
    <div className="grid gap-2 max-sm:w-full max-sm:grid-cols-2 sm:grid-flow-col">
      {verbsFor(agent).map((verb) => (
        <VerbButton
          key={verb}
          withIcon
          verb={verb}
          agent={agent}
          variant={verb === "kill" ? "danger" : "plain"}
          className={verb === "force-kill" ? "text-danger" : undefined}
        />
      ))}
    </div>
  );
}
