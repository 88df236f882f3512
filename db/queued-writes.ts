// A statement costs much the same however small it is. So writes that return nothing wait in their transaction, and
// go out together, as one statement, before its next query or its commit.

import { type SQL, sql } from "drizzle-orm";
import type { PgSession, PgTable } from "drizzle-orm/pg-core";
import type { Transaction } from "./database";

interface Kind<Input> {
  /** The statements may change only this table, and no row twice. */
  table: PgTable;
  mostPerStatement?: number;
  statementsFor(inputs: Input[], tx: Transaction): SQL[] | Promise<SQL[]>;
}

/** What goes into one statement. */
type Group = Map<Kind<unknown>, unknown[]>;

/** On the transaction, because the dashboard's bundle has its own copy of this module. */
const QUEUE = Symbol.for("curfew.writeQueue");

type Queuing = Transaction & { [QUEUE]?: Group[] };

function hasRoom(group: Group, kind: Kind<unknown>): boolean {
  const inputs = group.get(kind);
  if (inputs) return inputs.length < (kind.mostPerStatement ?? Number.POSITIVE_INFINITY);
  // The parts of one statement run in no fixed order.
  return ![...group.keys()].some(({ table }) => table === kind.table);
}

/** Makes a write that is queued. If it fails, so does the transaction's next query, or its commit. */
export function queuedWrite<Input>(kind: Kind<Input>): (tx: Transaction, input: Input) => Promise<void> {
  return async (tx, input) => {
    const groups = (tx as Queuing)[QUEUE];
    if (!groups) throw new Error("A write was queued outside a write transaction.");
    const last = groups.at(-1);
    const group: Group = last && hasRoom(last, kind) ? last : new Map();
    if (group !== last) groups.push(group);
    const inputs = group.get(kind) ?? [];
    inputs.push(input);
    group.set(kind, inputs);
  };
}

async function send(tx: Transaction, groups: Group[]): Promise<void> {
  for (const group of groups) {
    const statements: SQL[] = [];
    for (const [kind, inputs] of group) statements.push(...(await kind.statementsFor(inputs, tx)));
    const parts = statements.map((statement, index) => sql`${sql.raw(`part_${index}`)} as (${statement})`);
    if (parts.length > 0) await tx.execute(sql`with ${sql.join(parts, sql`, `)} select`);
  }
}

/** The same transaction, with each query passed through `around`. Drizzle makes them all through its session. */
function withHook(
  tx: Transaction,
  around: <Result>(query: () => Promise<Result>) => Promise<Result>,
): Transaction {
  const { session } = tx._;
  const prepareQuery: PgSession["prepareQuery"] = (...args) => {
    const query = session.prepareQuery(...args);
    const execute = query.execute.bind(query);
    return Object.assign(query, {
      execute: (...values: Parameters<typeof execute>) => around(() => execute(...values)),
    });
  };
  return Object.create(tx, {
    session: { value: Object.create(session, { prepareQuery: { value: prepareQuery } }) },
  });
}

/** Runs `work` so that it can queue writes. Its queries see them all. */
export async function withWriteQueue<Result>(
  tx: Transaction,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  const groups: Group[] = [];
  let sent = Promise.resolve();
  let last: Promise<unknown> = sent;
  // One at a time, because `pg` is giving up its own queue of queries. A send that failed fails all that follow.
  const afterWrites = <Answer>(query: () => Promise<Answer>): Promise<Answer> => {
    const waiting = groups.splice(0);
    sent = Promise.all([sent, last]).then(() => send(tx, waiting));
    const answer = sent.then(query);
    last = answer.catch(() => {});
    return answer;
  };
  const queuing: Queuing = withHook(tx, afterWrites);
  queuing[QUEUE] = groups;
  try {
    const result = await work(queuing).finally(() => {
      queuing[QUEUE] = undefined;
    });
    return await afterWrites(async () => result);
  } finally {
    // A statement that came after the rollback would be committed by itself.
    await last;
  }
}
