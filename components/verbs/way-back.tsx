import type { ReactNode } from "react";
import { shellJoin } from "@/lib/util/shell";
import { Name } from "../ui/text";
import type { Affected } from "./impact-facts";

/** What starting again will and will not bring back. */
export function WayBack({ affected }: Affected): ReactNode {
  const [only] = affected.length === 1 ? affected : [];
  const command = only && shellJoin(only.agent.command);
  return (
    <>
      Its command starts afresh, with the same directory and environment. A conversation, or anything else
      held only in memory, is not resumed.
      {command && (
        <div title={command} className="truncate text-muted">
          <Name>{command}</Name>
        </div>
      )}
    </>
  );
}
