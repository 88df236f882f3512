import { CurfewError } from "@/lib/util/errors";
import type { Runtime } from "./runtime";

const HINT = "Free some space there. Curfew carries on by itself once there is room.";

/** What an operator must be told of the disk that holds Curfew's home, or null if it has room. */
export function diskTrouble({ reserve, home }: Runtime): string | null {
  const full = `The disk that holds ${home.root} is full.`;
  return {
    ok: null,
    full: `${full} Agents can still be stopped, but none can be started.`,
    spent: `${full} Nothing more can be recorded, so nothing can be changed.`,
  }[reserve?.state ?? "ok"];
}

/** For starting an agent, which writes files and would use up the space that is reserved for stops. */
export function requireDiskSpace(runtime: Runtime): void {
  const trouble = diskTrouble(runtime);
  if (trouble) throw new CurfewError("UNAVAILABLE", trouble, HINT);
}

export function hasSpaceToRecord({ reserve }: Runtime): boolean {
  return reserve?.state !== "spent";
}

export function requireSpaceToRecord(runtime: Runtime): void {
  if (!hasSpaceToRecord(runtime)) requireDiskSpace(runtime);
}

/** Keeps the reserve filled, and tells the dashboards and the server's output when the disk fills or clears. */
export function diskWatcher(runtime: Runtime): () => Promise<void> {
  let told: string | null = null;
  return async () => {
    const trouble = diskTrouble(runtime);
    if (trouble !== told) {
      runtime.logger.warn(trouble ?? "The disk has room again.");
      runtime.changes.publish("records");
    }
    told = trouble;
    await runtime.reserve?.refill();
  };
}
