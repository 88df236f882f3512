import path from "node:path";
import { inspector } from "@/lib/processes/inspector";
import { MARKER_VARIABLE } from "@/lib/processes/marks";
import { isProtected } from "@/lib/processes/signal";
import { scanProcesses } from "@/lib/processes/table";
import { idOf, keyOf, type ProcessInfo } from "@/lib/processes/types";
import { sha256 } from "@/lib/util/ids";
import type { Adoption, Candidate } from "../contract";
import type { LocalHandle, LocalOptions } from "../local/local-driver";
import { launchDirectoryOf, relaunchOf } from "../local/relaunch";

export interface FoundCli {
  info: ProcessInfo;
  /** It and its ancestors. */
  lineage: ProcessInfo[];
  candidate: Candidate;
}

const HOSTS = /^(tmux|herdr|containerd-shim|conmon)/;

/** An agent of this or another Curfew carries the marker. Another user's process has no readable environment. */
function isUnclaimed({ pid }: ProcessInfo): boolean {
  const env = inspector().environment(pid);
  return env !== null && !env[MARKER_VARIABLE] && !env.HERDR_PANE_ID && inspector().isOwnUsers(pid);
}

/** Agent CLIs in an ordinary terminal or an editor. Those in tmux, Herdr or a container are those drivers' to offer. */
export async function findAgentClis({
  isAgentCli,
  isSharedService,
  discoverWithin,
}: LocalOptions): Promise<FoundCli[]> {
  const table = await scanProcesses();
  const unhosted = table.all.filter(
    (info) =>
      !table
        .lineage(info)
        .slice(1)
        .some(({ name }) => HOSTS.test(name)),
  );
  const commandLines = inspector().commandLines(unhosted.map(({ pid }) => pid));
  const commandOf = ({ pid }: ProcessInfo): string[] => commandLines.get(pid) ?? [];
  const clis = new Set(unhosted.filter((info) => isAgentCli(commandOf(info))));

  return [...clis].flatMap((info) => {
    const lineage = table.lineage(info);
    const isInsideAnother = lineage.slice(1).some((above) => clis.has(above));
    if (isInsideAnother || isProtected(info) || isSharedService(commandOf(info)) || !isUnclaimed(info))
      return [];
    const directory = launchDirectoryOf(info);
    const isInScope = discoverWithin.some((folder) =>
      path.join(directory, "/").startsWith(path.join(folder, "/")),
    );
    if (discoverWithin.length > 0 && !isInScope) return [];
    const candidate = {
      id: `proc_${sha256(keyOf(info)).slice(0, 10)}`,
      name: `${path.basename(directory).slice(0, 100) || "agent"}-${info.pid}`,
      place: `pid ${info.pid}, under ${lineage[1]?.name ?? "nothing"}`,
      directory,
      command: commandOf(info),
    };
    return [{ info, lineage, candidate }];
  });
}

export function adoptCli({ info }: FoundCli): Adoption & { handle: LocalHandle } {
  const id = idOf(info);
  const claim = { main: id, leader: id, helpers: [], shell: null, host: null, cgroup: null, adopted: true };
  const { launch, obstacle } = relaunchOf(info);
  const withoutTerminal = "It has no terminal: another program, such as an editor, drives it.";
  return {
    handle: { version: 1, claim },
    launch,
    obstacle: info.foregroundGroupId > 0 ? obstacle : withoutTerminal,
  };
}
