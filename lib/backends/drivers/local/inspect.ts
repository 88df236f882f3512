import { inspector } from "@/lib/backends/processes/inspector";
import { scanProcesses } from "@/lib/backends/processes/table";
import { shellJoin } from "@/lib/util/shell";
import { summarise } from "../answers";
import type { Inspection, Run } from "../contract";
import { claimOf } from "./claims";
import type { Machine } from "./machine";
import { summariseSpared } from "./summaries";
import { surveySurroundings } from "./surroundings";

/** Lists what a stop would end and what it would spare. */
export async function inspectRun(machine: Machine, run: Run): Promise<Inspection> {
  const { neighbours, emptyIn, ...surroundings } = await surveySurroundings(
    machine,
    run.agentId,
    claimOf(run),
    false,
  );
  const { members, spared } = machine.tracker.owned(
    emptyIn ?? (await scanProcesses()),
    run.agentId,
    claimOf(run),
    surroundings,
  );
  const pids = members.map(({ pid }) => pid);
  const ports = inspector().listeningPorts(pids);
  const commandLines = inspector().commandLines(pids);
  return {
    processes: members.map((member) => ({
      ...summarise(member),
      parentPid: member.parentPid,
      commandLine: shellJoin(commandLines.get(member.pid) ?? []).slice(0, 500),
      state: member.state,
      memoryBytes: member.memoryBytes,
      ports: ports.get(member.pid) ?? [],
    })),
    spared: summariseSpared([...spared, ...neighbours]),
  };
}
