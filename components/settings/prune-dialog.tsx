import { type ReactNode, useState } from "react";
import type { ActionResult } from "@/lib/model/action-result";
import { countSnapshots, formatSize, pruneInBatches } from "@/lib/model/prune";
import type { Pruned, SnapshotView } from "@/lib/model/shapes/snapshots";
import { CurfewError, isCurfewError, toErrorBody } from "@/lib/util/errors";
import { useActions } from "../data/session";
import { ActionDialog } from "../ui/action-dialog";
import { TextField } from "../ui/fields";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { Notice } from "../ui/notice";
import { Age, Name } from "../ui/text";

function Result({ snapshots, pruned, kept }: Pruned & { snapshots: SnapshotView[] }): ReactNode {
  return (
    <>
      <p role="status">Removed {countSnapshots(snapshots.filter(({ id }) => pruned.includes(id)))}.</p>
      {kept.map(({ id, reason }) => (
        <Notice
          key={id}
          tone="warn"
          title={
            <>
              Kept one of <Name>{snapshots.find((snapshot) => snapshot.id === id)?.agentName ?? id}</Name>
            </>
          }
        >
          {reason}
        </Notice>
      ))}
    </>
  );
}

export function PruneDialog({
  snapshots,
  onClose,
}: {
  snapshots: SnapshotView[];
  onClose(): void;
}): ReactNode {
  const [reason, setReason] = useState("");
  const { prune } = useActions();

  async function pruneSome(ids: string[]): Promise<Pruned> {
    const result = await prune({ ids, reason });
    if ("data" in result) return result.data;
    throw new CurfewError(result.error.code, result.error.message, result.error.hint);
  }

  async function pruneAll(ids: string[]): Promise<ActionResult<Pruned>> {
    try {
      return { data: await pruneInBatches(ids, pruneSome) };
    } catch (error) {
      if (isCurfewError(error)) return { error: toErrorBody(error) };
      throw error;
    }
  }

  return (
    <ActionDialog
      danger
      title="Remove rescue snapshots"
      description={`${countSnapshots(snapshots)} will be removed. This cannot be undone.`}
      action={pruneAll}
      input={snapshots.map(({ id }) => id)}
      submit="Remove"
      result={(result) => <Result snapshots={snapshots} {...result} />}
      onClose={onClose}
    >
      <ul aria-label="To be removed" ref={focusIfScrolling} className="max-h-60 space-y-1 overflow-y-auto">
        {snapshots.map(({ id, agentName, takenAt, bytes, warnings }) => (
          <li key={id} className="wrap-anywhere">
            <Name>{agentName}</Name>{" "}
            <span className="text-muted text-xs">
              <Age since={takenAt} /> old · {formatSize(bytes)}
            </span>
            {warnings.length > 0 && <p className="text-warn text-xs">{warnings.join(" ")}</p>}
          </li>
        ))}
      </ul>
      <TextField label="Reason" value={reason} onChange={setReason} />
    </ActionDialog>
  );
}
