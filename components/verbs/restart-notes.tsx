import type { ReactNode } from "react";
import { groupBy } from "@/lib/util/collections";
import { listSome } from "@/lib/util/format";
import { shellJoin } from "@/lib/util/shell";
import { Name } from "../ui/text";
import type { Affected } from "./stakes";

interface RestartNotesProps extends Affected {
  /** For a hibernate. Asking the agent for a handoff shows which conversation is its own. */
  handoff?: "asked" | "asked if in doubt";
}

/** What starting again will and will not bring back. */
export function RestartNotes({ affected, handoff }: RestartNotesProps): ReactNode {
  const [only] = affected.length === 1 ? affected : [];
  const command = only?.wayBack?.kind === "restart" && shellJoin(only.agent.command);
  const byOutcome = groupBy(affected, ({ agent, wayBack, cannotBeAsked, resumable }) => {
    const isAsked = handoff === "asked" || (handoff && wayBack?.kind === "lost" && !agent.conversationId);
    if (isAsked && !cannotBeAsked && resumable) return "It resumes the same conversation.";
    return wayBack?.detail ?? "Whether its conversation can be resumed could not be checked.";
  });
  return (
    <>
      {[...byOutcome].map(([outcome, group]) => (
        <div key={outcome}>
          {byOutcome.size > 1 && (
            <>
              <Name>
                {listSome(
                  group.map(({ agent }) => agent.name),
                  3,
                )}
              </Name>
              :{" "}
            </>
          )}
          {outcome}
        </div>
      ))}
      {command && only.cannotBeAsked && (
        <div title={command} className="truncate text-muted">
          <Name>{command}</Name>
        </div>
      )}
    </>
  );
}
