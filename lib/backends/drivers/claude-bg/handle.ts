import { idOf } from "@/lib/backends/processes/types";
import type { Run } from "../contract";
import type { LocalHandle } from "../local/run-folders";
import type { Job } from "./records";
import type { RunningSession } from "./sessions";

export interface SessionHandle extends LocalHandle {
  claim: LocalHandle["claim"] & { job: Job };
  /** When it was seen to run, in milliseconds since the epoch. */
  since: number;
}

export function handleOf(run: Run): SessionHandle | null {
  return run.handle as SessionHandle | null;
}

/** The terminal host ends with its session, as a wrapper does. It is never frozen: the daemon talks to it. */
export function handleFor({ job, host, worker }: RunningSession): SessionHandle {
  const claim = {
    main: idOf(worker),
    leader: idOf(host),
    roots: [idOf(worker)],
    helpers: [idOf(host)],
    shell: null,
    host: idOf(host),
    job,
    cgroup: null,
    adopted: true,
  };
  return { version: 1, claim, since: Date.now() };
}
