import clsx from "clsx";
import {
  Ban,
  Check,
  ChevronsRight,
  Clock,
  Flag,
  Hand,
  LoaderCircle,
  LogOut,
  type LucideIcon,
  X,
} from "lucide-react";
import type { ReactNode } from "react";
import type { OperationStatus, RequestStatus, Outcome as StoredOutcome } from "@/db/types";
import { capitalise } from "@/lib/util/format";
import { TONE_TEXT, type Tone } from "../ui/tone";

type Standing = OperationStatus | StoredOutcome | RequestStatus | "overridden";

const LOOKS: Partial<Record<Standing, { icon: LucideIcon; tone: Tone }>> = {
  running: { icon: LoaderCircle, tone: "accent" },
  "awaiting-approval": { icon: Clock, tone: "accent" },
  scheduled: { icon: Clock, tone: "accent" },
  approved: { icon: Check, tone: "good" },
  overridden: { icon: Flag, tone: "warn" },
  rejected: { icon: X, tone: "warn" },
  expired: { icon: Clock, tone: "neutral" },
  blocked: { icon: Hand, tone: "warn" },
  succeeded: { icon: Check, tone: "good" },
  failed: { icon: X, tone: "danger" },
  superseded: { icon: ChevronsRight, tone: "neutral" },
  exited: { icon: LogOut, tone: "warn" },
};

export function toneOf(standing: Standing): Tone {
  return LOOKS[standing]?.tone ?? "neutral";
}

export function Outcome({ standing }: { standing: Standing }): ReactNode {
  const Icon = LOOKS[standing]?.icon ?? Ban;
  return (
    <span className={clsx("inline-flex items-center gap-1.5 whitespace-nowrap", TONE_TEXT[toneOf(standing)])}>
      <Icon
        className={clsx(
          "size-3.5 shrink-0 stroke-[2.5]",
          standing === "running" && "motion-safe:animate-spin",
        )}
      />
      {capitalise(standing.replace("-", " "))}
    </span>
  );
}
