// opencode keeps every conversation in one SQLite file. Its own `export` takes two seconds, too long to follow an agent by.
import fs from "node:fs";
import path from "node:path";
import { homeOf } from "../transcripts";
import type { RecordDatabase, Records, TranscriptFile } from "./entries";

type Query = <Row>(sql: string, ...values: (string | number)[]) => Row[];

/** Readers measure in bytes, so each message counts as this many. */
const MESSAGE_SIZE = 4096;
const MESSAGES_PER_SLICE = 32;

/** A prompt's text is stored a moment after the prompt. */
const PROMPT_SETTLE_MS = 1000;

async function withDatabase<Result>(file: string, work: (query: Query) => Result[]): Promise<Result[]> {
  if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  const { default: Database } = await import(/* turbopackIgnore: true */ "libsql");
  const database = new Database(`file:${file.replace(/[%?#]/g, encodeURIComponent)}?mode=ro`);
  try {
    // One snapshot, so that a message that arrives meanwhile cannot shift a count.
    database.exec("begin");
    return work(<Row>(sql: string, ...values: unknown[]) => database.prepare(sql).all(values) as Row[]);
  } finally {
    database.exec("rollback");
    database.close();
  }
}

function split(file: string): [database: string, sessionId: string] {
  return [path.dirname(file), path.basename(file)];
}

/** How many of its first messages will not change again. Only the latest reply can still be under way. */
function settledCount(query: Query, sessionId: string): number {
  const latest = query<{ role: string; createdAt: number; completedAt: number | null }>(
    `select data ->> 'role' as role, time_created as createdAt, data ->> '$.time.completed' as completedAt
     from message where session_id = ? order by time_created desc, id desc limit 20`,
    sessionId,
  );
  const reply = latest.find(({ role }) => role === "assistant");
  const unsettled = latest.findLastIndex((message) =>
    message.role === "assistant"
      ? message === reply && !message.completedAt
      : Date.now() - message.createdAt < PROMPT_SETTLE_MS,
  );
  const [all] = query<{ count: number }>(
    "select count(*) as count from message where session_id = ?",
    sessionId,
  );
  return (all?.count ?? 0) - unsettled - 1;
}

export const opencodeDatabase: RecordDatabase = {
  list(file) {
    const [database, sessionId] = split(file);
    return withDatabase(database, (query): TranscriptFile[] =>
      query<{ id: string; title: string; modifiedAt: number }>(
        "select id, title, time_updated as modifiedAt from session where id = ? or parent_id = ? order by time_created",
        sessionId,
        sessionId,
      ).map(({ id, title, modifiedAt }) => ({
        file: path.join(database, id),
        size: settledCount(query, id) * MESSAGE_SIZE,
        modifiedAt,
        subagent: id === sessionId ? null : { id, name: title.slice(0, 100) },
      })),
    );
  },
  async read(file, offset, end) {
    const [database, sessionId] = split(file);
    const first = Math.floor(offset / MESSAGE_SIZE);
    const rows = await withDatabase(database, (query) => {
      const last = Math.min(settledCount(query, sessionId), Math.floor(end / MESSAGE_SIZE));
      return query<{ record: string }>(
        `select json_object('message', json(data), 'parts', json((
           select json_group_array(json(data)) from (select data from part where message_id = message.id order by id)
         ))) as record
         from message where session_id = ? order by time_created, id limit ? offset ?`,
        sessionId,
        Math.max(0, Math.min(MESSAGES_PER_SLICE, last - first)),
        first,
      ).map(({ record }) => record);
    });
    return { rows, offset: (first + rows.length) * MESSAGE_SIZE, isAtEnd: rows.length < MESSAGES_PER_SLICE };
  },
};

export const opencodeSessionsIn: Records["usedIn"] = (site) => {
  const data = site.env.XDG_DATA_HOME || path.join(homeOf(site), ".local", "share");
  const database = path.join(data, "opencode", "opencode.db");
  return withDatabase(database, (query) =>
    query<{ id: string; modifiedAt: number }>(
      "select id, time_updated as modifiedAt from session where directory = ? and time_updated >= ? and parent_id is null",
      site.directory,
      site.since,
    ).map((session) => ({ ...session, file: path.join(database, session.id) })),
  );
};
