import path from "node:path";
import { entriesOf, parseJson } from "@/lib/backends/harnesses/transcripts";
import type { ProcessTable } from "@/lib/backends/processes/table";
import { readIfPresent } from "@/lib/util/files";
import type { Machine } from "../local/machine";
import { configOf, conversationOf, type Job, readJob, readRoster } from "./records";
import type { Session } from "./sessions";

/** Whether a Claude Code that is part of an agent on the fleet has one of these conversations open. */
function isOpenInAgent(
  { tracker }: Machine,
  table: ProcessTable,
  config: string,
  conversations: string[],
): boolean {
  return entriesOf(path.join(config, "sessions")).some((file) => {
    const process = table.at(Number(path.basename(file, ".json")));
    if (!process || !table.lineage(process).some((above) => tracker.agentRootedAt(above))) return false;
    return conversations.includes(parseJson<{ sessionId: string }>(readIfPresent(file))?.sessionId ?? "");
  });
}

/**
 * The agent that started a session, with its `job` if that is a background session too. Claude Code records only the
 * conversations whose tools ran `claude --bg`, so a session that another program started looks like a person's.
 */
export function starterOf(machine: Machine, table: ProcessTable, { job }: Session): { job?: Job } | null {
  const { entries } = readRoster(configOf(job));
  const launchedBy = entries.get(job)?.dispatch?.env.CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS ?? "";
  const conversations = launchedBy.split(",").filter(Boolean);
  if (conversations.length === 0) return null;
  // The list may hold its grandparents too, which are older.
  const [parent] = [...entries]
    .filter(([other]) => other !== job && conversations.includes(conversationOf(readJob(other)) ?? ""))
    .toSorted(([, a], [, b]) => b.startedAt - a.startedAt);
  if (parent) return { job: parent[0] };
  return isOpenInAgent(machine, table, configOf(job), conversations) ? {} : null;
}
