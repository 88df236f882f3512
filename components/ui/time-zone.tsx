import { createContext, type ReactNode, useContext, useMemo } from "react";

/** The zone if this browser knows it, and otherwise UTC. */
export function knownZone(timeZone: string | undefined): string {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    return timeZone ?? "UTC";
  } catch {
    return "UTC";
  }
}

interface TimeFormats extends Record<"clock" | "day" | "date" | "year", Intl.DateTimeFormat> {
  /** Undefined for the reader's own. */
  timeZone: string | undefined;
}

function formatsFor(timeZone: string | undefined): TimeFormats {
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

const ZoneContext = createContext(formatsFor(undefined));

/** Times below it are shown in this zone, and all others in the reader's. */
export function ZoneProvider({ zone, children }: { zone: string; children: ReactNode }): ReactNode {
  const formats = useMemo(() => formatsFor(knownZone(zone)), [zone]);
  return <ZoneContext value={formats}>{children}</ZoneContext>;
}

export function useTimeFormats(): TimeFormats {
  return useContext(ZoneContext);
}
