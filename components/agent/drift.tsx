import { Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { DRIFT_WORDS, describeDrift, describeOffer, describeRestored } from "@/lib/model/drift-wording";
import type { DriftView } from "@/lib/model/shapes/snapshots";
import { IfAllowed } from "../data/me";
import { useDrift } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { ErrorNotice, Notice } from "../ui/notice";
import { Name } from "../ui/text";

export function DriftedFiles({ files, fileCount }: DriftView): ReactNode {
  if (fileCount === 0) return null;
  return (
    <ul
      aria-label="Files that differ"
      ref={focusIfScrolling}
      className="wrap-anywhere max-h-36 space-y-0.5 overflow-y-auto text-muted text-xs"
    >
      {files.map(({ path, state }) => (
        <li key={path}>
          <span className="text-ink">
            <Name>{path}</Name>
          </span>{" "}
          ({DRIFT_WORDS[state]})
        </li>
      ))}
      {fileCount > files.length && <li>and {fileCount - files.length} more</li>}
    </ul>
  );
}

/** Says when the directory no longer matches the snapshot, and offers to put the files back. */
export function DriftNotice({ agentId }: { agentId: string }): ReactNode {
  const drift = useDrift(agentId).data?.drift;
  const restoring = useAction(useActions().restoreRescue);
  const restored = restoring.data?.restored;
  return (
    <>
      {drift?.state === "unknown" && <p className="wrap-anywhere text-muted">{describeDrift(drift)}</p>}
      {drift?.state === "different" && (
        <Notice tone={drift.restorable > 0 ? "warn" : "neutral"} title={describeDrift(drift)}>
          <DriftedFiles {...drift} />
          {drift.files.some(({ state }) => state === "set-aside") && (
            <p className="text-xs">
              What is set aside is in <Name>{drift.asideFolder ?? ""}</Name>
            </p>
          )}
          {drift.restorable > 0 && (
            <IfAllowed to="rescue work">
              <p className="text-xs">{describeOffer(drift)}</p>
              <Button
                className="text-ink"
                busy={restoring.isPending}
                onClick={() => restoring.mutate(agentId)}
              >
                <Undo2 /> Put the files back
              </Button>
            </IfAllowed>
          )}
        </Notice>
      )}
      <ErrorNotice error={restoring.error} />
      {restored && (
        <Notice
          tone={restored.failedCount > 0 ? "danger" : "good"}
          role="status"
          title={describeRestored(restored)}
        />
      )}
    </>
  );
}
