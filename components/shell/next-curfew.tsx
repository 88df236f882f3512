import { AlarmClock } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { describeUnstoppable, formatDayAndTime, WARNING_MS } from "@/lib/model/schedule-wording";
import { DAY_MS } from "@/lib/util/clock";
import { IfAllowed } from "../data/me";
import { useFleetGate } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button, type ButtonLook, buttonClass } from "../ui/button";
import { ErrorNotice } from "../ui/notice";
import { Countdown } from "../ui/text";
import { useNow } from "../ui/use-now";

/** In the reader's time zone, and with its day unless it is the next time that the clock shows that. */
function whenOf(at: string, now: number): string {
  const text = formatDayAndTime(at);
  return Date.parse(at) - now < DAY_MS ? `at ${text.slice(-5)}` : text;
}

/** Whichever comes first: a schedule's stop, or its wake. */
export function NextCurfewLink(): ReactNode {
  const { nextCurfew, nextWake } = useFleetGate().data ?? {};
  const now = useNow();
  const next = nextWake && nextCurfew && nextWake.at < nextCurfew.at ? nextWake : nextCurfew;
  if (!next) return null;
  const when = whenOf(next.at, now);
  const text = `${next === nextWake ? "Back" : "Curfew"} ${when}`;
  return (
    <Link
      href="/settings/schedules"
      aria-label={text}
      title={`${next.name}: ${text}`}
      className={`${buttonClass({ variant: "ghost" })} px-2!`}
    >
      <AlarmClock />
      <span className="max-xl:hidden">{text}</span>
      <span className="tabular-nums max-lg:hidden xl:hidden">{when.replace("at ", "")}</span>
    </Link>
  );
}

/** For an agent that a schedule has stopped. */
export function BackAt({ agentId }: { agentId: string }): ReactNode {
  const { nextWake, gate } = useFleetGate().data ?? {};
  const now = useNow();
  if (gate || !nextWake?.agentIds.includes(agentId)) return null;
  return <span className="whitespace-nowrap text-muted text-xs">Back {whenOf(nextWake.at, now)}</span>;
}

interface NextStopButtonsProps extends Pick<ButtonLook, "variant"> {
  id: string;
  isSkipped?: boolean;
  isPutOff?: boolean;
}

export function NextStopButtons({ id, isSkipped, isPutOff, variant }: NextStopButtonsProps): ReactNode {
  const { skipCurfew, putOffCurfew } = useActions();
  const [skip, putOff] = [useAction(skipCurfew), useAction(putOffCurfew)];
  const look = { size: "small", variant, disabled: skip.isPending || putOff.isPending } as const;
  return (
    <IfAllowed to="skip or put off a curfew">
      {!isSkipped && (
        <>
          <Button {...look} onClick={() => putOff.mutate({ id, by: "30m" })}>
            Put off 30 min
          </Button>
          <Button {...look} onClick={() => skip.mutate({ id })}>
            Skip once
          </Button>
        </>
      )}
      {(isSkipped || isPutOff) && (
        <Button {...look} onClick={() => skip.mutate({ id, undo: true })}>
          Undo {isSkipped ? "skip" : "delay"}
        </Button>
      )}
      <ErrorNotice error={skip.error ?? putOff.error} />
    </IfAllowed>
  );
}

/** Shown on every page for the last ten minutes before a schedule's stop. */
export function CurfewBanner(): ReactNode {
  const next = useFleetGate().data?.nextCurfew;
  const now = useNow();
  if (!next || Date.parse(next.at) - now > WARNING_MS) return null;
  return (
    <section aria-label="Curfew is near" className="border-warn/30 border-b bg-warn/8">
      <div className="mx-auto flex max-w-400 flex-wrap items-center gap-x-2.5 gap-y-1 px-3 py-1.5 sm:px-5">
        <AlarmClock className="size-3.5 shrink-0 text-warn" />
        <p className="wrap-anywhere min-w-48 flex-1">
          <span className="font-medium">
            Curfew <Countdown to={next.at} />.
          </span>{" "}
          <span className="text-muted">
            The schedule “<bdi>{next.name}</bdi>” will {next.verb} the running agents
            {next.workspace && (
              <>
                {" "}
                in <bdi>{next.workspace}</bdi>
              </>
            )}{" "}
            {whenOf(next.at, now)}.
          </span>{" "}
          <bdi>{describeUnstoppable(next.unstoppable)}</bdi>
        </p>
        <NextStopButtons id={next.scheduleId} />
      </div>
    </section>
  );
}
