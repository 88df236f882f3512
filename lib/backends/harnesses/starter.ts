// Whether a person or another agent started a CLI, as far as what it inherited shows. It decides no signal.

import { commandLineOf, inspector, lineageOf } from "@/lib/backends/processes/inspector";
import { marksFrom } from "@/lib/backends/processes/marks";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import type { ProcessInfo } from "@/lib/backends/processes/types";
import { toolMarkersIn } from "./session-markers";

interface Starter {
  isAgent: boolean;
  /** Set where that agent's run was launched by a Curfew. */
  agentId: string | undefined;
}

function isTerminal({ pid, name }: ProcessInfo): boolean {
  return /^(tmux|herdr|screen)/i.test(name) || isInteractiveShell(commandLineOf(pid));
}

/** Marks that its outermost shell or terminal server has too say only how that was started, so they do not count. */
export function starterOf(pid: number): Starter {
  const terminal = lineageOf(pid).slice(1).findLast(isTerminal);
  const [own = {}, around = {}] = [pid, terminal?.pid].map(
    (each) => (each && inspector().environment(each)) || {},
  );
  const [ownId, aroundId] = [own, around]
    .map((env) => marksFrom(env))
    .map(({ marker, pathMark }) => marker.split("/")[0] || pathMark);
  const agentId = (ownId !== aroundId && ownId) || undefined;
  const inherited = toolMarkersIn(around);
  return {
    agentId,
    isAgent: Boolean(agentId) || toolMarkersIn(own).some((marker) => !inherited.includes(marker)),
  };
}
