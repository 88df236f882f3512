import { type ReactNode, useSyncExternalStore } from "react";
import { ownTimeZone } from "@/lib/util/clock";
import { Button } from "../ui/button";
import { knownZone, useTimeFormats } from "../ui/time-zone";

const neverChanges = () => (): void => {};

/** The reader's zone. The server, which renders the page first, cannot know it. */
export function useOwnZone(): string {
  return useSyncExternalStore(
    neverChanges,
    () => knownZone(ownTimeZone()),
    () => "UTC",
  );
}

export function ZoneNote({ onChange }: { onChange(zone: string): void }): ReactNode {
  const { timeZone: zone } = useTimeFormats();
  const ownZone = useOwnZone();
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
