import clsx from "clsx";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { groupBy } from "@/lib/util/collections";
import { plural } from "@/lib/util/format";
import { useFleet, useFleetGate } from "../data/queries";
import { type Connection, POLL_MS } from "../data/use-live";
import { Age } from "../ui/text";

export function ConnectionLight({ connection }: { connection: Connection }): ReactNode {
  const isOffline = useFleet().isError;
  const words = { connecting: "Connecting", live: "Live", lost: "Polling", silent: "Polling" };
  const lights = { connecting: "bg-faint", live: "bg-good", lost: "bg-warn", silent: "bg-warn" };
  return (
    <span
      role="status"
      aria-label="Connection"
      className="flex items-center gap-1.5 px-1.5 text-muted text-xs"
    >
      <span className={clsx("size-1.5 rounded-full", isOffline ? "bg-danger" : lights[connection])} />
      {isOffline ? "Offline" : words[connection]}
    </span>
  );
}

function backendTrouble(agents: AgentView[]): ReactNode {
  const byBackend = groupBy(
    agents.filter(({ vitals }) => vitals?.trouble),
    ({ backend }) => backend,
  );
  if (byBackend.size === 0) return null;
  return [...byBackend].map(([backend, affected]) => {
    const { trouble, observedAt } = affected[0]?.vitals ?? {};
    return (
      <span key={backend} className="block">
        The status of {plural(affected.length, "agent")} on the {backend} backend is unknown. {trouble}{" "}
        {observedAt && (
          <>
            Its last answer is <Age since={observedAt} /> old.
          </>
        )}
      </span>
    );
  });
}

/** It floats, so that no row moves when it appears. */
export function ConnectionBanner({ connection }: { connection: Connection }): ReactNode {
  const { data, dataUpdatedAt, error } = useFleet();
  const age = dataUpdatedAt > 0 && (
    <>
      What you see is <Age since={new Date(dataUpdatedAt).toISOString()} /> old.
    </>
  );
  const causes: Partial<Record<Connection, string>> = {
    lost: "The live stream was cut off.",
    silent: "Live updates are not arriving; a proxy may be buffering them.",
  };

  const diskTrouble = useFleetGate().data?.diskTrouble;
  const unanswered = backendTrouble(data ?? []);
  let message = diskTrouble ? (
    <>
      {diskTrouble} {unanswered}
    </>
  ) : (
    unanswered
  );
  if (error)
    message = (
      <>
        {error.message} Agents run on without it. {age} To stop them, run{" "}
        <code className="whitespace-nowrap">curfew pause-all --offline</code> on its machine.
      </>
    );
  else if (causes[connection])
    message = (
      <>
        {causes[connection]} Polling every {POLL_MS / 1000} s instead. {age} {message}
      </>
    );
  if (!message) return null;
  return (
    <div role="alert" className="fixed inset-x-0 bottom-0 z-30 border-warn/40 border-t bg-raised">
      <p className="flex justify-center gap-2 bg-warn/12 px-4 py-2.5">
        <TriangleAlert className="mt-0.5 size-4 shrink-0 text-warn" />
        <span>{message}</span>
      </p>
    </div>
  );
}
