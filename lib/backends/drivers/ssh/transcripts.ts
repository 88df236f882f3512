import { setImmediate } from "node:timers/promises";
import type { z } from "zod";
import type { Transcripts } from "../contract";
import type { Answer, Query } from "./host-transcripts";
import { conversationsShape, filesShape, sliceShape } from "./transcript-shapes";

interface Waiting {
  query: Query;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

const UNEXPECTED = "The helper gave an unexpected answer about a transcript.";

/** Sends whatever is asked at one time in one call, so that the number of calls does not grow with the agents. */
export function remoteTranscripts(send: (queries: Query[]) => Promise<Answer[]>): Transcripts {
  const waiting: Waiting[] = [];

  async function sendWaiting(): Promise<void> {
    while (waiting.length > 0) {
      await setImmediate();
      try {
        const queries = waiting.map(({ query }) => query);
        const answers = await send(queries);
        if (!(answers.length > 0 && answers.length <= queries.length)) throw new Error(UNEXPECTED);
        for (const answer of answers) {
          if ("error" in answer) waiting.shift()?.reject(new Error(answer.error));
          else waiting.shift()?.resolve(answer.result);
        }
      } catch (error) {
        for (const { reject } of waiting.splice(0)) reject(error);
      }
    }
  }

  async function ask<Result>(query: Query, shape: z.ZodType<Result>): Promise<Result> {
    const result = await new Promise((resolve, reject) => {
      if (waiting.push({ query, resolve, reject }) === 1) void sendWaiting();
    });
    const { data } = shape.safeParse(result);
    if (!data) throw new Error(UNEXPECTED);
    return data;
  }

  return {
    locate: ({ runId }, harness, known) => ask({ kind: "locate", runId, harness, known }, conversationsShape),
    list: (harness, file) => ask({ kind: "list", harness, file }, filesShape),
    async read(harness, file, from, end) {
      const slice = await ask({ kind: "read", harness, file, from, end }, sliceShape);
      if (!slice.isAtEnd && slice.cursor.offset <= from.offset) throw new Error(UNEXPECTED);
      return slice;
    },
  };
}
