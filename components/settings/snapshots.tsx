import Link from "next/link";
import { type ReactNode, useState } from "react";
import { countSnapshots, DEFAULT_PRUNE_AGE, formatSize } from "@/lib/model/prune";
import type { SnapshotView } from "@/lib/model/shapes/snapshots";
import { useCan } from "../data/me";
import { useSnapshots } from "../data/settings-queries";
import { Button } from "../ui/button";
import { SelectField } from "../ui/choices";
import { Notice } from "../ui/notice";
import { Age, Directory, Tag } from "../ui/text";
import { PruneDialog } from "./prune-dialog";
import { List, Section } from "./section";

const AGES = [
  { value: "90d", name: "90 days" },
  { value: "30d", name: "30 days" },
  { value: "7d", name: "7 days" },
  { value: "1d", name: "1 day" },
  { value: "0s", name: "Any age" },
];

interface SnapshotRowProps {
  snapshot: SnapshotView;
  /** Null for someone who may not prune. */
  isChosen: boolean | null;
  onChoose(isChosen: boolean): void;
}

function SnapshotRow({ snapshot, isChosen, onChoose }: SnapshotRowProps): ReactNode {
  const { ref, agentId, agentName, workspace, takenAt, bytes, places, kept, warnings } = snapshot;
  return (
    <li className="flex items-start gap-3 px-4 py-2.5">
      {isChosen !== null && (
        <input
          type="checkbox"
          className="mt-1 disabled:opacity-40"
          aria-label={`Remove the snapshot of ${agentName} from ${new Date(takenAt).toLocaleString()}`}
          disabled={kept !== null}
          checked={isChosen}
          onChange={(event) => onChoose(event.target.checked)}
        />
      )}
      <div className="wrap-anywhere min-w-0 flex-1">
        <div className="flex flex-wrap items-center gap-x-2 font-medium">
          <Link prefetch={false} href={`/agents/${agentId}`} title={ref} className="hover:underline">
            <bdi>{agentName}</bdi>
          </Link>
          {workspace !== "default" && <Tag>{workspace}</Tag>}
        </div>
        <div className="mt-0.5 space-y-0.5 text-muted text-xs">
          {places.map((place) => (
            <p key={place}>
              <Directory path={place} />
            </p>
          ))}
          {kept && <p>Kept. {kept}</p>}
          {warnings.map((warning) => (
            <p key={warning} className="text-warn">
              {warning}
            </p>
          ))}
        </div>
      </div>
      <span className="whitespace-nowrap text-muted">
        <Age since={takenAt} /> old
      </span>
      <span className="w-14 shrink-0 text-right tabular-nums">{formatSize(bytes)}</span>
    </li>
  );
}

export function Snapshots(): ReactNode {
  const [olderThan, setOlderThan] = useState(DEFAULT_PRUNE_AGE);
  const [spared, setSpared] = useState<string[]>([]);
  // Fixed when the dialog opens, so that nothing is removed that it did not show.
  const [confirming, setConfirming] = useState<SnapshotView[] | null>(null);
  const query = useSnapshots(olderThan);
  const mayPrune = useCan("prune snapshots");
  const isChosen = ({ ref, kept }: SnapshotView): boolean => !kept && !spared.includes(ref);
  const chosen = query.data?.snapshots.filter(isChosen) ?? [];
  return (
    <Section
      title="Rescue snapshots"
      text="Each stop saves the agent's uncommitted work in git. An admin can remove the old snapshots of agents that have ended. Branches and the files on disk stay."
    >
      <div className="flex flex-wrap items-end justify-between gap-3">
        <div className="w-36">
          <SelectField label="Older than" value={olderThan} options={AGES} onChange={setOlderThan} />
        </div>
        {mayPrune && (
          <Button disabled={chosen.length === 0} onClick={() => setConfirming(chosen)}>
            {chosen.length > 0 ? `Remove ${countSnapshots(chosen)}…` : "Remove…"}
          </Button>
        )}
      </div>
      {query.data?.unreachable.map((text) => (
        <Notice key={text} tone="warn" title={text} />
      ))}
      <List
        what={olderThan === "0s" ? "snapshots" : "snapshots that old"}
        query={query}
        items={query.data?.snapshots}
      >
        {(snapshot) => (
          <SnapshotRow
            key={snapshot.id}
            snapshot={snapshot}
            isChosen={mayPrune ? isChosen(snapshot) : null}
            onChoose={(isOn) =>
              setSpared(isOn ? spared.filter((ref) => ref !== snapshot.ref) : [...spared, snapshot.ref])
            }
          />
        )}
      </List>
      {confirming && <PruneDialog snapshots={confirming} onClose={() => setConfirming(null)} />}
    </Section>
  );
}
