// Claude Code's calls for titles and summaries are in no message. They show only in the totals that it writes on
// leaving a conversation, so they are what is left of those after the messages of the conversation and its subagents.
import type { Memory, Unrecorded, Usage } from "./entries";
import { countOf } from "./parts";

export interface OwnTotals {
  sessionId?: string;
  modelUsage?: Record<string, Record<string, unknown>>;
}

const FIELDS = {
  input: "inputTokens",
  output: "outputTokens",
  cacheRead: "cacheReadInputTokens",
  cacheWrite: "cacheCreationInputTokens",
  longCacheWrite: "cacheCreationEphemeral1hInputTokens",
};

type Kind = keyof typeof FIELDS;
const KINDS = Object.keys(FIELDS) as Kind[];

/** A sum of many calls must not be priced as one call with a long context. */
const TOKENS_IN_A_PART = 150_000;
const MAX_PARTS = 1000;

const plain = (name: unknown): string =>
  String(name)
    .replace(/\[.*\]$|[^\w.:@/-]/g, "")
    .slice(0, 200);

const numberAt = (memory: Memory, key: string): number => Number(memory[key] ?? 0);

const modelsIn = (memory: Memory, list: string): string[] =>
  Object.keys(memory).flatMap((key) => key.match(`^${list} input (.*)`)?.[1] ?? []);

/** A response takes several lines in a row, each with its counts so far. */
export function tallyResponse(memory: Memory, { id, model, tokens, longCacheWrite = 0 }: Usage): void {
  const isSame = memory.lastId === plain(id);
  memory.lastId = plain(id);
  const name = plain(model);
  const counts = { ...tokens, longCacheWrite };
  for (const kind of KINDS) {
    const before = isSame ? numberAt(memory, `last ${kind}`) : 0;
    const now = Math.max(before, counts[kind]);
    memory[`last ${kind}`] = now;
    memory[`seen ${kind} ${name}`] = numberAt(memory, `seen ${kind} ${name}`) + now - before;
  }
}

export function noteOwnTotals(memory: Memory, { sessionId, modelUsage = {} }: OwnTotals): void {
  const models = Object.entries(modelUsage);
  for (const model of new Set(models.map(([name]) => plain(name))))
    for (const kind of KINDS) {
      const total = models
        .filter(([name]) => plain(name) === model)
        .reduce((sum, [, used]) => sum + countOf(used[FIELDS[kind]]), 0);
      memory[`beyond ${kind} ${model}`] = total - numberAt(memory, `seen ${kind} ${model}`);
    }
  Object.assign(memory, { session: plain(sessionId), hasNewTotals: true });
}

function inParts(id: string, model: string, counts: Record<Kind, number>): Usage[] {
  const all = counts.input + counts.output + counts.cacheRead + counts.cacheWrite;
  const parts = Math.min(MAX_PARTS, Math.ceil(all / TOKENS_IN_A_PART));
  return Array.from({ length: parts }, (_, part) => {
    const share = (kind: Kind): number => Math.floor((counts[kind] + part) / parts);
    return {
      id: `${id} ${part}`,
      model,
      tokens: {
        input: share("input"),
        output: share("output"),
        cacheRead: share("cacheRead"),
        cacheWrite: share("cacheWrite"),
      },
      longCacheWrite: share("longCacheWrite"),
    };
  });
}

export function unrecorded(own: Memory, subagents: Memory[]): Unrecorded | null {
  if (!own.hasNewTotals) return null;
  const memory: Memory = { ...own, hasNewTotals: false };
  const models = modelsIn(own, "beyond");
  // Behind a gateway, the totals and the messages may have different names for one model.
  const isComparable = [own, ...subagents]
    .flatMap((one) => modelsIn(one, "seen"))
    .every((model) => models.includes(model));
  if (!own.isOriginal || !isComparable) return { usages: [], memory };
  const usages = models.flatMap((model) => {
    const counts = {} as Record<Kind, number>;
    for (const kind of KINDS) {
      const bySubagents = subagents.reduce((sum, one) => sum + numberAt(one, `seen ${kind} ${model}`), 0);
      const added = numberAt(own, `added ${kind} ${model}`);
      counts[kind] = Math.max(0, numberAt(own, `beyond ${kind} ${model}`) - bySubagents - added);
      memory[`added ${kind} ${model}`] = added + counts[kind];
    }
    const addedBefore = KINDS.map((kind) => numberAt(own, `added ${kind} ${model}`));
    return inParts(`${own.session} ${model} ${addedBefore}`, model, counts);
  });
  return { usages, memory };
}
