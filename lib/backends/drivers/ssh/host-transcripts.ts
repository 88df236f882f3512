// The helper's side of `transcripts.ts`: it finds and parses transcripts on the host, so only their entries travel.

import { setImmediate } from "node:timers/promises";
import type { Conversation, Site } from "@/lib/backends/harnesses/harness";
import type { Cursor } from "@/lib/backends/harnesses/records/entries";
import { listFiles, readSlice } from "@/lib/backends/harnesses/records/files";
import type { Harnesses } from "@/lib/backends/harnesses/registry";
import { siteOfLaunch, siteOfProcesses } from "@/lib/backends/harnesses/site";
import type { Launch } from "@/lib/backends/processes/launch";
import { messageOf } from "@/lib/util/errors";
import type { Alive, Observation } from "../contract";

export type Query = { harness: string } & (
  | { kind: "locate"; runId: string; known: Conversation | null }
  | { kind: "list"; file: string }
  | { kind: "read"; file: string; from: Cursor; end: number | undefined }
);

export type Answer = { result: unknown } | { error: string };

/** It outlasts the run, whose last reading comes after its end. */
interface Sighting {
  launch?: Launch;
  alive?: Pick<Alive, "localProcesses" | "screen"> | null;
  site?: Site;
  conversation?: Conversation;
}

const MAX_RUNS = 2000;

/** A stop shares the connection, and must not queue behind a long answer. */
const ANSWER_LENGTH = 2 ** 20;

export class HostTranscripts {
  private readonly runs = new Map<string, Sighting>();

  constructor(private readonly harnesses: Harnesses) {}

  noteLaunch(runId: string, launch: Launch): void {
    this.sightingOf(runId).launch = launch;
  }

  noteObservation(runId: string, seen: Observation): void {
    this.sightingOf(runId).alive = seen.state === "alive" ? seen : null;
  }

  /** Answers the first of these, or all if the answers are short. The caller asks again for the rest. */
  async answer(queries: Query[]): Promise<Answer[]> {
    const answers: Answer[] = [];
    let length = 0;
    for (const query of queries) {
      const answer = await this.resultOf(query).then(
        (result) => ({ result }),
        (error) => ({ error: messageOf(error) }),
      );
      answers.push(answer);
      length += JSON.stringify(answer).length;
      if (length > ANSWER_LENGTH) break;
      await setImmediate();
    }
    return answers;
  }

  private async resultOf(query: Query): Promise<unknown> {
    const { records } = this.harnesses.of(query);
    if (!records) throw new Error(`The transcripts of ${query.harness} cannot be read on a host.`);
    if (query.kind === "locate") return this.locate(query);
    return query.kind === "list"
      ? listFiles(records, query.file)
      : readSlice(records, query.file, query.from, query.end);
  }

  private async locate({ runId, known, harness }: Query & { kind: "locate" }): Promise<Conversation[]> {
    const cli = this.harnesses.of({ harness });
    const seen = this.sightingOf(runId);
    const running = seen.alive && siteOfProcesses(cli, seen.alive.localProcesses, 0);
    if (running) {
      seen.site = running;
      const open = cli.readSignal?.(running, seen.alive?.screen)?.conversation;
      if (open && open.id !== seen.conversation?.id) seen.conversation = open;
    }
    const site = seen.site ?? (seen.launch && siteOfLaunch(cli, seen.launch, 0));
    if (!site) return [];
    const current = seen.conversation && (await cli.conversations?.find(site, seen.conversation));
    if (current) seen.conversation = current;
    const first = known && known.id !== seen.conversation?.id && (await cli.conversations?.find(site, known));
    return [first, current].flatMap((found) => found || []);
  }

  private sightingOf(runId: string): Sighting {
    const sighting = this.runs.get(runId) ?? {};
    this.runs.delete(runId);
    this.runs.set(runId, sighting);
    if (this.runs.size > MAX_RUNS) this.runs.delete(this.runs.keys().next().value as string);
    return sighting;
  }
}
