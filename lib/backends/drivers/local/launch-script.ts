import type { Launch } from "@/lib/backends/processes/launch";
import {
  LOCK_LIMIT_STEP,
  lockLimitFor,
  ownerInLockLimit,
  withPathMark,
} from "@/lib/backends/processes/marks";
import { shellJoin, shellQuote } from "@/lib/util/shell";

/** These describe the terminal or shell that the caller was in, not the agent's. */
const NOT_INHERITED =
  /^(TMUX|TMUX_PANE|TERM|TERM_PROGRAM|TERM_PROGRAM_VERSION|COLUMNS|LINES|PWD|OLDPWD|SHLVL|_)$/;

/** Read-only or validated by one shell or another, where exporting them would be fatal. */
const SHELL_OWNED = /^(SHELLOPTS|BASHOPTS|BASH_VERSINFO|UID|EUID|PPID|OPTIND)$/;

function isExportable(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && !SHELL_OWNED.test(name);
}

interface Containment {
  /** The run's folder. */
  folder: string;
  cgroup: string | undefined;
  agentId: string;
  /** It was adopted, so it may be starting in the user's own tmux again. */
  isReturning?: boolean | undefined;
}

const HIDE_TMUX = "unset TMUX TMUX_PANE";
const HIDE_ONLY_OWN_TMUX = `case $TMUX in */curfew-${"?".repeat(10)},*) ${HIDE_TMUX} ;; esac`;

/** The flag is -w in dash and -x in bash. An inherited mark can only be lowered, so it then goes down one step. */
function lockLimitLine(agentId: string): string {
  const limit = lockLimitFor(agentId);
  const lower = `$((($(ulimit -H $flag) / ${LOCK_LIMIT_STEP} - 1) * ${LOCK_LIMIT_STEP} + ${ownerInLockLimit(limit)}))`;
  return `for flag in -w -x; do ulimit $flag >/dev/null && { ulimit $flag ${limit} || ulimit $flag ${lower}; } && break; done 2>/dev/null`;
}

/** Each of these may be refused, and then the other means of proving ownership remain. */
function containmentLines({ folder, cgroup, agentId }: Containment): string[] {
  const join = (target: string): string =>
    `{ echo $$ >${shellQuote(`${target}/cgroup.procs`)}; } 2>/dev/null && printf '%s\\n' ${shellQuote(target)} >${shellQuote(`${folder}/cgroup`)}`;
  return [...(cgroup ? [join(cgroup)] : []), lockLimitLine(agentId)];
}

/**
 * The script that becomes the agent. Command, directory and environment travel in this private file
 * so that tmux never parses them and `ps` never shows a token. It deletes itself as it starts.
 */
export function launchScript({ command, directory, env, session }: Launch, containment: Containment): string {
  const variables = Object.entries({ ...env, PATH: withPathMark(env.PATH, containment.agentId) }).filter(
    ([name]) => !NOT_INHERITED.test(name),
  );
  const exported = variables.filter(([name]) => isExportable(name));
  const oddlyNamed = variables
    .filter(([name]) => !isExportable(name))
    .map(([name, value]) => `${name}=${value}`);
  const prefix = oddlyNamed.length > 0 ? ["/usr/bin/env", "--", ...oddlyNamed] : [];
  return [
    'rm -f "$0"',
    ...containmentLines(containment),
    `echo $$ >${shellQuote(`${containment.folder}/main.pid`)}`,
    // Without this, an agent's own `tmux kill-server` would end every other agent. Another tool's hooks need them.
    ...(session ? [] : [containment.isReturning ? HIDE_ONLY_OWN_TMUX : HIDE_TMUX]),
    `cd ${shellQuote(directory)} || exit 126`,
    ...exported.map(([name, value]) => `export ${name}=${shellQuote(value)}`),
    `exec ${shellJoin([...prefix, ...command])}`,
    "",
  ].join("\n");
}
