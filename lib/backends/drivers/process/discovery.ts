import path from "node:path";
import { inspector } from "@/lib/backends/processes/inspector";
import { advanceJobState, initialJobState, type JobState } from "@/lib/backends/processes/job-state";
import { MARKER_VARIABLE } from "@/lib/backends/processes/marks";
import { isProtected } from "@/lib/backends/processes/signal";
import { type ProcessTable, scanProcesses } from "@/lib/backends/processes/table";
import { keyOf, type ProcessInfo } from "@/lib/backends/processes/types";
import { isInScope } from "@/lib/util/folders";
import { sha256 } from "@/lib/util/ids";
import type { Candidate } from "../contract";
import { adoptionOf, describeFound, describeLocal, type LocalAdoption, TYPED_LOOP } from "../local/adoption";
import { agentsAmong, type FoundAgent } from "../local/finding";
import type { LocalOptions } from "../local/machine";
import { inSocketFolder } from "../tmux/client";
import { serversIn } from "../tmux/servers";

interface FoundCli {
  agent: FoundAgent;
  candidate: Candidate;
  adoption(): LocalAdoption;
}

/** A one-off run at a prompt, which may be one round of a loop. */
interface Sighting extends FoundCli {
  latest: LocalAdoption;
  jobState: JobState;
}

const HOSTS = /^(tmux|herdr|containerd-shim|conmon)/;
const NO_TERMINAL = "It has no terminal: another program, such as an editor, drives it.";

/** An agent of this or another Curfew carries the marker. macOS shows it for a CLI, and not for a script. */
function isUnclaimed({ pid }: ProcessInfo): boolean {
  const env = inspector().environment(pid) ?? (inspector().isExact ? null : {});
  return env !== null && !env[MARKER_VARIABLE] && !env.HERDR_PANE_ID && inspector().belongsToCurrentUser(pid);
}

/** Finds agent CLIs in an ordinary terminal or an editor. Those in tmux, Herdr or a container are left to those drivers. */
export class CliFinder {
  /** Keyed by shell. A loop keeps its id and name from round to round, and is offered between rounds too. */
  private readonly sightings = new Map<string, Sighting>();

  constructor(private readonly options: LocalOptions) {}

  async find(): Promise<{ table: ProcessTable; found: FoundCli[] }> {
    const table = await scanProcesses();
    // The tmux driver looks only in the socket folder, so a server elsewhere counts as an ordinary terminal.
    const strays = serversIn(table).filter(({ socket }) => !inSocketFolder(socket));
    const isHost = ({ name, pid }: ProcessInfo): boolean =>
      HOSTS.test(name) && !strays.some((stray) => stray.process.pid === pid);
    const unhosted = table.all.filter((info) => !table.lineage(info).some(isHost));
    this.followSightings(table);
    const found = agentsAmong(table, unhosted, this.options)
      .flatMap((agent) => this.describe(table, agent) ?? [])
      .filter((cli) => !this.recordSighting(cli));
    return { table, found: [...found, ...this.sightings.values()] };
  }

  private describe(table: ProcessTable, agent: FoundAgent): FoundCli | null {
    const { main, cli, roots } = agent;
    if (isProtected(main) || !isUnclaimed(cli ?? main)) return null;
    const context = { clis: this.options, screen: null, leader: roots[0] ?? main, host: null };
    const described = describeFound(agent, context);
    const { discoverWithin } = this.options;
    if (!isInScope(described.directory, discoverWithin)) return null;
    const candidate = {
      id: `proc_${sha256(keyOf(main)).slice(0, 10)}`,
      name: `${path.basename(described.directory).slice(0, 100) || "agent"}-${main.pid}`,
      place: `pid ${main.pid}, under ${table.at(main.parentPid)?.name ?? "nothing"}`,
      ...described,
      local: describeLocal(agent, this.options, { isNameMadeUp: true }),
    };
    const hasNoTerminal = main === cli && main.foregroundGroupId <= 0;
    return {
      agent,
      candidate,
      adoption: () => ({ ...adoptionOf(agent, context), ...(hasNoTerminal && { obstacle: NO_TERMINAL }) }),
    };
  }

  private followSightings(table: ProcessTable): void {
    for (const [key, sighting] of this.sightings) {
      const terms = { claim: sighting.latest.claim, clis: this.options, isRecent: false };
      sighting.jobState = advanceJobState(table, sighting.jobState, terms);
      if (sighting.jobState.isOver) this.sightings.delete(key);
    }
  }

  /** Remembers a one-off run at a prompt. Returns false for any other CLI. */
  private recordSighting(found: FoundCli): boolean {
    const { shell, roots, cliCommand = [] } = found.agent;
    const isInFront = roots.some(({ groupId }) => groupId === shell?.foregroundGroupId);
    if (!shell || !isInFront || !this.options.isOneOff(cliCommand)) return false;
    const known = this.sightings.get(keyOf(shell));
    const latest = found.adoption();
    const sighting: Sighting = {
      agent: found.agent,
      candidate: known?.candidate ?? found.candidate,
      latest,
      jobState: known?.jobState ?? initialJobState(latest.claim),
      adoption: () =>
        sighting.jobState.isLoop
          ? { ...latest, claim: { ...latest.claim, loop: "shown" }, obstacle: TYPED_LOOP }
          : latest,
    };
    this.sightings.set(keyOf(shell), sighting);
    return true;
  }
}
