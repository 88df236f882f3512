import { keyOf, type ProcessId } from "./types";

/** What a driver knows of a run's processes. Everything else is derived from these. */
export interface Claim {
  /** The agent's own program. */
  main: ProcessId | null;
  /** Curfew's wrapper, or the first process of an adopted pane. */
  leader: ProcessId;
  /** The first process of the user's pane that it was woken in. It is a host. */
  pane?: ProcessId;
  /** An adopted agent's topmost processes. Older claims lack them. */
  roots?: ProcessId[];
  /** Curfew's wrapper and output recorder. They end by themselves after the agent. */
  helpers: ProcessId[];
  /** The interactive shell that an adopted agent was typed into. It is the agent only if it is `main` too. */
  shell: ProcessId | null;
  /** Whether the command line typed into that shell is a loop: seen on its terminal, or not ruled out. */
  loop?: "shown" | "possible";
  /** `main` looked like a shell or an editor from the start. */
  looksLikeHost?: boolean;
  /** The terminal server that the run lives in. */
  host: ProcessId | null;
  /** The folder of the background session that it is. What that starts inherits it as a mark. */
  job?: string;
  /** The folder of the cgroup that holds it. */
  cgroup: string | null;
  /** Curfew did not start it. */
  adopted: boolean;
  /** Where its run's folder is. A replica that takes over on the same machine has a home of its own. */
  runs?: string;
}

export function paneProcessIn({ pane, leader }: Claim): ProcessId {
  return pane ?? leader;
}

export function rootsOf({ roots, shell, main, leader }: Claim): ProcessId[] {
  return roots ?? [shell && main ? main : leader];
}

/** A person adopted a bare shell, which ignores SIGTERM and ends on SIGHUP. */
export function shellAsAgent({ shell, main }: Claim): ProcessId | null {
  return shell && main && keyOf(shell) === keyOf(main) ? shell : null;
}

export function hostShellOf(claim: Claim): ProcessId | null {
  return shellAsAgent(claim) ? null : claim.shell;
}
