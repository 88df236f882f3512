import type { ReactNode } from "react";
import { plural } from "@/lib/util/format";
import { Age } from "../ui/text";
import type { Affected } from "./stakes";

/** Says so where a preview could not look at an agent's files just now. */
export function StaleWork({ affected }: Affected): ReactNode {
  const stale = affected.flatMap(({ staleWork }) => staleWork ?? []);
  const times = stale.flatMap(({ checkedAt }) => checkedAt ?? []).sort();
  const unknown = stale.length - times.length;
  if (stale.length === 0) return null;
  return (
    <p className="text-muted text-xs">
      Git is slow just now.{" "}
      {times[0] && (
        <>
          The work of {plural(times.length, "agent")} is shown as it was up to <Age since={times[0]} /> ago.{" "}
        </>
      )}
      {unknown > 0 && `The work of ${plural(unknown, "agent")} has not been checked yet. `}
      The stop itself looks again.
    </p>
  );
}
