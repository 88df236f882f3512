import type { AgentRow } from "@/db/schema";
import type { Metered } from "@/db/types";
import type { Transcripts } from "@/lib/backends/drivers/contract";
import type { Conversation, Harness, Site } from "@/lib/backends/harnesses/harness";
import { listFiles, readSlice } from "@/lib/backends/harnesses/records/files";
import { siteOfLaunch } from "@/lib/backends/harnesses/site";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { driverOf } from "./driver";
import { findLaunch } from "./launch-file";

export type KnownConversation = Metered["conversations"][number];

export interface TranscriptSource extends Transcripts {
  /** Tells its files from another machine's files of the same name. */
  place: string;
}

/** The CLI whose transcripts are the agent's: its own, or the one that its script runs. */
export function recordingCliOf(runtime: Runtime, agent: AgentRow): Harness | null {
  const own = runtime.harnesses.of(agent);
  const harness = own.records ? own : runtime.vitals.cliOf(agent);
  // The helper on another machine has no library for a database.
  const isReadable = harness?.records && (!harness.records.database || driverOf(runtime, agent).isLocal);
  return isReadable ? harness : null;
}

export function localSiteOf(runtime: Runtime, agent: AgentRow, harness: Harness): Site | null {
  const seen = isLive(agent) ? runtime.vitals.of(agent).site : null;
  const launch = seen ? null : findLaunch(runtime.home, agent.id);
  return launch ? siteOfLaunch(harness, launch, agent.runStartedAt.getTime()) : seen;
}

function localTranscripts(runtime: Runtime, agent: AgentRow): Transcripts {
  const harnessOf = (harness: string): Harness => runtime.harnesses.of({ harness });
  return {
    async locate(_, name, known): Promise<Conversation[]> {
      const harness = harnessOf(name);
      const site = known && localSiteOf(runtime, agent, harness);
      const found = site && (await harness.conversations?.find(site, known));
      return found ? [found] : [];
    },
    async list(name, file) {
      const { records } = harnessOf(name);
      return records ? listFiles(records, file) : [];
    },
    async read(name, file, from, end) {
      const { records } = harnessOf(name);
      return records ? readSlice(records, file, from, end) : { entries: [], cursor: from, isAtEnd: true };
    },
  };
}

/** Null where its backend gives no way to its CLI's files. */
export function transcriptsOf(runtime: Runtime, agent: AgentRow): TranscriptSource | null {
  const { transcripts, isLocal } = driverOf(runtime, agent);
  if (transcripts) return { ...transcripts, place: agent.backend };
  // Not the machine's name, which a single server gains when it gets replicas.
  return isLocal ? { ...localTranscripts(runtime, agent), place: "" } : null;
}
