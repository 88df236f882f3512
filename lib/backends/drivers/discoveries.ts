import { bestEffort } from "@/lib/util/wait";
import type { Backends } from "./backends";
import type { Candidate, Run } from "./contract";

const LOCAL_WAIT_MS = 4000;
const REMOTE_WAIT_MS = 2000;

/** Asks backends what could be adopted. After a backend misses the deadline, its last answer is used until it replies. */
export class Discoveries {
  private readonly last = new Map<string, Candidate[]>();
  private readonly overdue = new Set<string>();

  constructor(private readonly backends: Backends) {}

  async on(backend: string, known: Run[]): Promise<Candidate[]> {
    if (this.overdue.has(backend)) return this.last.get(backend) ?? [];
    const driver = this.backends.driver(backend);
    const asking = driver
      .discover(known)
      // The health check reports the cause.
      .catch((): Candidate[] => [])
      .then((candidates) => {
        this.overdue.delete(backend);
        this.last.set(backend, candidates);
        return candidates;
      });
    const answer = await bestEffort(asking, driver.isLocal ? LOCAL_WAIT_MS : REMOTE_WAIT_MS);
    if (!answer) this.overdue.add(backend);
    return answer ?? this.last.get(backend) ?? [];
  }
}
