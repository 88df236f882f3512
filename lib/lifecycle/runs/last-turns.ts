// The end of an agent's current conversation, and what it shows of the agent's turn.
import type { AgentRow, MessageRow } from "@/db/schema";
import type { Entry } from "@/lib/backends/harnesses/records/entries";
import { withoutLayout } from "@/lib/backends/harnesses/screen";
import type { Runtime } from "@/lib/runtime/runtime";
import { conversationsOf, readLatest } from "./latest-entries";
import { recordingCliOf, transcriptsOf } from "./transcripts";

const READ_BYTES = 4 * 2 ** 20;

/** Small enough to be read in one slice. */
const TURN_BYTES = 2 ** 17;

async function readEnd(
  runtime: Runtime,
  agent: AgentRow,
  suffice: (entries: Entry[]) => boolean,
  firstBytes?: number,
): Promise<Entry[]> {
  const [source, cli] = [transcriptsOf(runtime, agent), recordingCliOf(runtime, agent)];
  if (!source || !cli) return [];
  // A conversation that began a moment ago has not been metered yet.
  const { id, file } = runtime.vitals.of(agent).signal?.conversation ?? agent.conversation ?? {};
  const run = { agentId: agent.id, runId: agent.runId, handle: agent.handle };
  const [open] = id && !source.place ? await source.locate(run, cli.name, { id, file: file ?? null }) : [];
  const latest =
    open?.file && !cli.records?.usedIn
      ? [{ id: open.id, file: open.file, harness: cli.name }]
      : (await conversationsOf(runtime, agent)).slice(-1);
  const isEnough = (entries: Entry[], bytes: number): boolean => bytes >= READ_BYTES || suffice(entries);
  return (await readLatest(runtime, source, latest, isEnough, firstBytes))?.entries ?? [];
}

/** Empty where there is no transcript to read. */
export function lastEntriesOf(runtime: Runtime, agent: AgentRow): Promise<Entry[]> {
  return readEnd(runtime, agent, () => false);
}

/** Reads back no further than it must to find the last prompt. */
export function lastTurnOf(runtime: Runtime, agent: AgentRow): Promise<Entry[]> {
  return readEnd(runtime, agent, (entries) => entries.some(({ kind }) => kind === "prompt"), TURN_BYTES);
}

/** A turn that is finished ends with a reply, or with a person's interruption. One that ends with an error is not. */
export function endsMidTurn(entries: Entry[]): boolean {
  const [before, last] = [null, null, ...entries.filter(({ kind }) => kind !== "plan")].slice(-2);
  return last?.kind === "turn-end" ? before?.kind === "error" : Boolean(last) && last?.kind !== "reply";
}

/** Whether the last prompt is this message, and the turn that it began has ended without an error. */
export function endsWithAnswerTo(entries: Entry[], message: Pick<MessageRow, "text" | "createdAt">): boolean {
  const prompt = entries.findLast(({ kind }) => kind === "prompt");
  if (prompt?.kind !== "prompt" || prompt.at < message.createdAt.getTime()) return false;
  const turn = entries.slice(entries.lastIndexOf(prompt)).filter(({ kind }) => kind !== "plan");
  return (
    withoutLayout(prompt.text) === withoutLayout(message.text) &&
    turn.at(-1)?.kind === "turn-end" &&
    turn.findLast(({ kind }) => kind !== "turn-end")?.kind === "reply"
  );
}
