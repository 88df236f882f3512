import clsx from "clsx";
import {
  Ban,
  Check,
  Circle,
  CircleDashed,
  CircleHelp,
  CircleX,
  Clock,
  Coins,
  Diamond,
  EyeOff,
  Hand,
  LoaderCircle,
  LogOut,
  type LucideIcon,
  Moon,
  Pause,
  Repeat,
  TriangleAlert,
  ZapOff,
} from "lucide-react";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { type StatusKey, statusOf } from "@/lib/model/status";
import { Age } from "../ui/text";
import { TONE_TEXT, type Tone } from "../ui/tone";

const LOOKS: Record<StatusKey, { icon: LucideIcon; tone: Tone; extra?: string }> = {
  working: { icon: Circle, tone: "good", extra: "scale-70 fill-current" },
  idle: { icon: Circle, tone: "neutral", extra: "scale-70 stroke-3" },
  waiting: { icon: Diamond, tone: "warn", extra: "scale-85 fill-current" },
  unread: { icon: Check, tone: "accent", extra: "stroke-3" },
  unresponsive: { icon: TriangleAlert, tone: "danger" },
  looping: { icon: Repeat, tone: "danger" },
  failing: { icon: CircleX, tone: "danger" },
  "rate-limited": { icon: Clock, tone: "warn" },
  "over-budget": { icon: Coins, tone: "danger" },
  unknown: { icon: CircleHelp, tone: "neutral" },
  starting: { icon: CircleDashed, tone: "neutral" },
  changing: { icon: LoaderCircle, tone: "accent", extra: "motion-safe:animate-spin" },
  blocked: { icon: Hand, tone: "warn" },
  survivors: { icon: TriangleAlert, tone: "danger" },
  paused: { icon: Pause, tone: "cool", extra: "scale-85 fill-current" },
  hibernated: { icon: Moon, tone: "neutral", extra: "scale-90 fill-current" },
  interrupted: { icon: ZapOff, tone: "warn" },
  dismissed: { icon: EyeOff, tone: "neutral" },
  terminated: { icon: Ban, tone: "neutral" },
  exited: { icon: LogOut, tone: "neutral" },
};

export function toneOf(status: StatusKey): Tone {
  return LOOKS[status].tone;
}

export function StatusIcon({ status }: { status: StatusKey }): ReactNode {
  const { icon: Icon, tone, extra } = LOOKS[status];
  return <Icon className={clsx("size-3.5 shrink-0", TONE_TEXT[tone], extra)} />;
}

/** A shape and a word, never colour alone. */
export function AgentStatus({ agent }: { agent: AgentView }): ReactNode {
  const { key, word } = statusOf(agent);
  const since =
    key === "waiting" || key === "unresponsive"
      ? agent.vitals?.activitySince
      : agent.alerts.find(({ kind }) => kind === key)?.since;
  return (
    <span
      className={clsx(
        "inline-flex items-center gap-1.5 whitespace-nowrap tabular-nums",
        key !== "working" && TONE_TEXT[LOOKS[key].tone],
      )}
    >
      <StatusIcon status={key} />
      {word}
      {since && (
        <span className="text-faint text-xs">
          <Age since={since} />
        </span>
      )}
    </span>
  );
}
