import { createContext, type ReactNode, useContext, useMemo, useSyncExternalStore } from "react";
import { ownTimeZone } from "@/lib/util/clock";
import { Button } from "../ui/button";

/** The zone if this browser knows it, and otherwise UTC. */
function knownZone(timeZone: string | undefined): string {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return timeZone ?? "UTC";
  } catch {
    return "UTC";
  }
}

const neverChanges = () => (): void => {};

/** The reader's zone. The server, which renders the page first, cannot know it. */
export function useOwnZone(): string {
  return useSyncExternalStore(
    neverChanges,
    () => knownZone(ownTimeZone()),
    () => "UTC",
  );
}

interface Formats extends Record<"clock" | "day" | "date" | "year", Intl.DateTimeFormat> {
  timeZone: string;
}

function formatsFor(timeZone: string): Formats {
  const format = (options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat =>
    new Intl.DateTimeFormat(undefined, { ...options, timeZone });
  return {
    timeZone,
    clock: format({ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" }),
    day: format({ month: "short", day: "numeric" }),
    date: format({ dateStyle: "medium" }),
    year: format({ year: "numeric" }),
  };
}

const ZoneContext = createContext(formatsFor("UTC"));

/** History shows every time in the zone that its From and To are read in. */
export function ZoneProvider({ zone, children }: { zone: string; children: ReactNode }): ReactNode {
  const formats = useMemo(() => formatsFor(knownZone(zone)), [zone]);
  return <ZoneContext value={formats}>{children}</ZoneContext>;
}

export function useZone(): string {
  return useContext(ZoneContext).timeZone;
}

export function ZonedTime({ at, withDay = true }: { at: string; withDay?: boolean }): ReactNode {
  const { clock, day, date, year } = useContext(ZoneContext);
  const [then, now] = [new Date(at), new Date()];
  const showsDay = withDay || date.format(then) !== date.format(now);
  return (
    <time dateTime={at} title={at} className="whitespace-nowrap tabular-nums">
      {showsDay && `${(year.format(then) === year.format(now) ? day : date).format(then)}, `}
      {clock.format(then)}
    </time>
  );
}

export function ZoneNote({ onChange }: { onChange(zone: string): void }): ReactNode {
  const [zone, ownZone] = [useZone(), useOwnZone()];
  return (
    <p className="flex flex-wrap items-center gap-2 text-muted text-xs">
      <span>Times are in {zone}</span>
      {zone !== ownZone && (
        <Button size="small" onClick={() => onChange(ownZone)}>
          Use {ownZone}
        </Button>
      )}
    </p>
  );
}
