import { stringify } from "csv-stringify/sync";
import { z } from "zod";
import { authorize } from "@/lib/model/authorize";
import type { EventView } from "@/lib/model/shapes/log";
import type { Context } from "@/lib/runtime/runtime";
import { checkFilter, filterSchema } from "@/lib/store/log/filter";
import { parseInput, queryFlag } from "@/lib/util/parse";
import { escapeControls } from "@/lib/util/terminal-text";
import { withDetails } from "./details";
import { TABLE_FIELDS, tableFieldsOf } from "./export-fields";
import { findEvents } from "./list";
import { asLine } from "./text-format";

interface LogExport {
  fileName: string;
  contentType: string;
  body: ReadableStream<Uint8Array>;
}

const SLICE = 100;

const CSV_COLUMNS = [
  "seq",
  "at",
  "type",
  "actor.name",
  "actor.type",
  "channel",
  "agentName",
  "agentId",
  "workspace",
  "demo",
  "verb",
  "outcome",
  "reason",
  "summary",
  "operationId",
  "data.requestId",
  ...TABLE_FIELDS,
];

const FORMATS = {
  jsonl: {
    contentType: "application/x-ndjson",
    render: (slice: EventView[]): string =>
      slice.map((event) => `${escapeControls(JSON.stringify(event))}\n`).join(""),
  },
  text: { contentType: "text/plain", render: (slice: EventView[]): string => slice.map(asLine).join("") },
  csv: {
    contentType: "text/csv",
    render: (slice: EventView[], isFirst: boolean): string =>
      stringify(
        slice.map((event) => ({ ...event, ...tableFieldsOf(event) })),
        {
          columns: CSV_COLUMNS,
          header: isFirst,
          bom: isFirst,
          escape_formulas: true,
          cast: { boolean: String, string: escapeControls },
        },
      ),
  },
};

export const exportSchema = filterSchema.extend({
  format: z.enum(["jsonl", "csv", "text"]).default("jsonl"),
  withTasks: queryFlag.describe("In CSV and text, adds the agent's task to each outcome."),
});

/** Streams the matching events, newest first. The next slice is read only when the reader wants it. */
export async function exportLog(ctx: Context, input: unknown): Promise<LogExport> {
  authorize(ctx, "read the log");
  const { format, withTasks, ...asked } = parseInput(exportSchema, input);
  const filter = await checkFilter(ctx.runtime.db, asked);
  const { contentType, render } = FORMATS[format];
  let before: number | undefined;
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      await ctx.runtime.rightOfWay.giveWay();
      const slice = await findEvents(ctx.runtime, filter, SLICE, before);
      // JSON Lines holds the events exactly as they were hashed.
      const rows = format === "jsonl" ? slice : await withDetails(ctx.runtime, slice, withTasks);
      controller.enqueue(Buffer.from(render(rows, before === undefined)));
      before = slice.at(-1)?.seq;
      if (slice.length < SLICE) controller.close();
    },
  });
  return {
    fileName: `curfew-log.${format === "text" ? "txt" : format}`,
    contentType: `${contentType}; charset=utf-8`,
    body,
  };
}
