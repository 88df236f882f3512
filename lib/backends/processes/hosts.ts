// Tells an agent's processes from its host's (a shell, an editor, a terminal server), for every local driver.
import { commandLineOf, inspector } from "./inspector";
import { commandsIn, hasLoop, isInteractiveShell, isShell, programOf, scriptOf } from "./shells";
import { isProtected } from "./signal";
import type { ProcessTable } from "./table";
import type { KnownClis, ProcessInfo } from "./types";

/** These run commands on their own terminal, so only their names tell them from a script. */
const EDITORS =
  /^(g?vim?(\.\w+)?|n?view|nvim|emacs.*|nano|hx|helix|kak|micro|lazygit|gitui|tig|ranger|mc|lf|yazi|nnn|vifm|ipython3?|xonsh|pwsh)$/;
const INTERPRETERS = /^(python[\d.]*|ruby|perl|php|node|nodejs|bun|deno|tsx)$/i;
const RUNNERS = /^(g?make|just|task|npm|npx|pnpm|yarn|uv|watch|watchexec|entr|xargs|parallel)( |$)/;

export interface AgentProcesses {
  /** Its topmost processes: one, or several for a pipeline. */
  roots: ProcessInfo[];
  /** The agent ends when this process does, and its command starts the agent again. */
  main: ProcessInfo;
  /** Its agent CLI, if one runs just now. */
  cli: ProcessInfo | null;
  /** The interactive shell that it was typed into. */
  shell: ProcessInfo | null;
}

function isEditor(command: string[]): boolean {
  const isInterpreted = INTERPRETERS.test(programOf(command));
  return EDITORS.test(programOf(command.slice(isInterpreted ? 1 : 0)));
}

/** The processes of one terminal all see the same group in its foreground. */
export function sharesTerminal(one: ProcessInfo, other: ProcessInfo): boolean {
  return one.foregroundGroupId > 0 && one.foregroundGroupId === other.foregroundGroupId;
}

/** A shell gives each job a group of its own. A subshell does not. */
export function isJobOf(shell: ProcessInfo, child: ProcessInfo): boolean {
  return shell.groupId !== child.groupId && isInteractiveShell(commandLineOf(shell.pid));
}

/** Whether the command names the child's program as an argument, as `timeout` or a sandbox does. */
function wraps(command: string[], child: ProcessInfo): boolean {
  const own = commandLineOf(child.pid);
  const programs = [programOf(own), INTERPRETERS.test(programOf(own)) && programOf(own.slice(1))];
  return command.slice(1).some((word) => programs.includes(programOf([word])));
}

/** Whether `parent` exists only to run `child`. In doubt it counts as a host, and is left alone. */
function isLauncherOf(parent: ProcessInfo, child: ProcessInfo): boolean {
  const hasOwnTerminal = child.foregroundGroupId > 0 && !sharesTerminal(parent, child);
  if (hasOwnTerminal || isProtected(parent) || !inspector().belongsToCurrentUser(parent.pid)) return false;
  // A tmux server keeps the command line of its first client, and runs jobs in its own group, so it looks like a wrapper.
  if (parent.name.startsWith("tmux")) return false;
  const command = commandLineOf(parent.pid);
  if (isShell(command)) return !isJobOf(parent, child);
  const hasTerminal = parent.foregroundGroupId > 0;
  // Without a terminal, a parent that gives children their own group is a service manager, and a Node one an editor.
  if (isEditor(command) || (!hasTerminal && parent.groupId !== child.groupId)) return false;
  const program = programOf(command);
  if (!INTERPRETERS.test(program)) return wraps(command, child) || RUNNERS.test(program);
  const isServer = Boolean(inspector().listeningPorts([parent.pid]).get(parent.pid)?.length);
  return command.length > 1 && !isServer && (hasTerminal || !/^(node|bun|deno)/.test(program));
}

/** A shell that runs the agent once and then goes on to something else. Null for any other launcher. */
function runsOnce(launcher: ProcessInfo, clis: KnownClis): "line" | "file" | null {
  const script = scriptOf(launcher);
  if (!script || hasLoop(script.text) || commandsIn(script.text).filter(clis.isAgentCli).length > 1)
    return null;
  return script.isLine ? "line" : "file";
}

function withJob(table: ProcessTable, top: ProcessInfo): Pick<AgentProcesses, "roots" | "shell"> {
  const parent = table.at(top.parentPid);
  if (!parent || !isJobOf(parent, top)) return { roots: [top], shell: null };
  return {
    roots: table.childrenOf(parent.pid).filter(({ groupId }) => groupId === top.groupId),
    shell: parent,
  };
}

/** The agent that a CLI's process belongs to: the CLI, and whatever would start it again. */
export function agentAround(table: ProcessTable, cli: ProcessInfo, clis: KnownClis): AgentProcesses {
  const chain = [cli];
  for (const parent of table.lineage(cli).slice(1)) {
    if (!isLauncherOf(parent, chain[0] ?? cli)) break;
    chain.unshift(parent);
  }
  const kinds = chain.map((info) => (info === cli ? null : runsOnce(info, clis)));
  const [outermost = cli] = chain;
  // In `sh -c 'claude; exec bash'` the shell only keeps the pane open, so it is left out, unless it is a shell's job.
  const top = withJob(table, outermost).shell
    ? outermost
    : (chain[kinds.findIndex((kind) => kind !== "line")] ?? cli);
  // A conversation is over when its CLI ends, and can be resumed without the script that opened it.
  const main = clis.isOneOff(commandLineOf(cli.pid)) ? top : (chain[kinds.indexOf(null)] ?? cli);
  return { ...withJob(table, top), main, cli };
}

/** Treats a program that is no known CLI as an agent, because a person adopted it. */
export function agentAt(table: ProcessTable, top: ProcessInfo): AgentProcesses {
  return { ...withJob(table, top), main: top, cli: null };
}

/** The CLI that a script runs in a loop, read from the script's text, as no process shows it between rounds. */
export function cliLoopedBy(info: ProcessInfo, clis: KnownClis): string[] | undefined {
  const script = scriptOf(info);
  return script && hasLoop(script.text) ? commandsIn(script.text).find(clis.isAgentCli) : undefined;
}

/** A script that has become a shell or an editor, or has opened a shell on its terminal, runs no agent any more. */
export function hasBecomeHost(table: ProcessTable, script: ProcessInfo): boolean {
  if (!isShell([script.name]) && !isEditor([script.name])) return false;
  const command = commandLineOf(script.pid);
  const isPrompt = (child: ProcessInfo): boolean =>
    child.pid === child.groupId &&
    sharesTerminal(script, child) &&
    isShell([child.name]) &&
    isInteractiveShell(commandLineOf(child.pid));
  return isInteractiveShell(command) || isEditor(command) || table.childrenOf(script.pid).some(isPrompt);
}

/** An agent that looks like a host from the start: a subshell, or a shell or editor that a person adopted. */
export function looksLikeHost({ pid }: ProcessInfo): boolean {
  const command = commandLineOf(pid);
  return isInteractiveShell(command) || isEditor(command);
}
