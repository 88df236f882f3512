// A statement costs much the same however small it is. So writes that return nothing wait in their transaction, and
// go out together, as one statement, before its next query or its commit.

import type { PgSession, PgTable } from "drizzle-orm/pg-core";
import { runBuilt, type Statement } from "./built-once";
import type { Transaction } from "./database";

interface Write<Input> {
  /** The statements may change only this table, and no row twice. */
  table: PgTable;
  mostPerStatement?: number;
  statementsFor(inputs: Input[], tx: Transaction): Statement[] | Promise<Statement[]>;
}

interface Check<Input, Row> {
  /** It does not see the writes that share its statement. */
  queryFor(inputs: Input[]): Statement;
  /** Throws to undo the transaction. */
  verify(rows: Row[], inputs: Input[]): void;
}

type Kind = Write<unknown> | Check<unknown, unknown>;

/** What goes into one statement. */
type Group = Map<Kind, unknown[]>;

/** What a write knows of its table, and so need not read. */
export type Notes = Map<string, unknown>;

/** On the transaction, because the dashboard's bundle has its own copy of this module. */
const QUEUE = Symbol.for("curfew.writeQueue");
const NOTES = Symbol.for("curfew.writeNotes");

type Queuing = Transaction & { [QUEUE]?: Group[]; [NOTES]?: Notes };

/** For `statementsFor`. They may come from the transaction before, if nobody else can have written since. */
export function notesOf(tx: Transaction): Notes {
  return (tx as Queuing)[NOTES] ?? new Map();
}

function hasRoom(group: Group, kind: Kind): boolean {
  if (!("table" in kind)) return true;
  const inputs = group.get(kind);
  if (inputs) return inputs.length < (kind.mostPerStatement ?? Number.POSITIVE_INFINITY);
  // The parts of one statement run in no fixed order.
  return ![...group.keys()].some((other) => "table" in other && other.table === kind.table);
}

async function queue(tx: Transaction, kind: Kind, input: unknown): Promise<void> {
  const groups = (tx as Queuing)[QUEUE];
  if (!groups) throw new Error("A write was queued outside a write transaction.");
  const last = groups.at(-1);
  const group: Group = last && hasRoom(last, kind) ? last : new Map();
  if (group !== last) groups.push(group);
  const inputs = group.get(kind) ?? [];
  inputs.push(input);
  group.set(kind, inputs);
}

type Queued<Input> = (tx: Transaction, input: Input) => Promise<void>;

/** Makes a write that is queued. If it fails, so does the transaction's next query, or its commit. */
export function queuedWrite<Input>(write: Write<Input>): Queued<Input> {
  return (tx, input) => queue(tx, write, input);
}

/** Makes a check that travels with the queued writes, and fails as they do. */
export function queuedCheck<Input, Row>(check: Check<Input, Row>): Queued<Input> {
  return (tx, input) => queue(tx, check, input);
}

async function send(tx: Transaction, group: Group): Promise<void> {
  const writes: Statement[] = [];
  const checks: [Check<unknown, unknown>, unknown[]][] = [];
  for (const [kind, inputs] of group) {
    if ("table" in kind) writes.push(...(await kind.statementsFor(inputs, tx)));
    else checks.push([kind, inputs]);
  }
  if (writes.length + checks.length === 0) return;
  const statements = [...writes, ...checks.map(([check, inputs]) => check.queryFor(inputs))];
  const texts = statements.map(({ text }, index) => text.replaceAll("$1", () => `$${index + 1}`));
  const parts = texts.slice(0, writes.length).map((text, index) => `part_${index} as (${text})`);
  const answers = texts
    .slice(writes.length)
    .map((text, index) => `(select jsonb_agg(found) from (${text}) found) as "${index}"`);
  const text = `${parts.length > 0 ? `with ${parts.join(", ")} ` : ""}select ${answers.join(", ")}`;
  const [found] = await runBuilt<Record<number, unknown[] | null>>(tx, text, statements);
  for (const [index, [check, inputs]] of checks.entries()) check.verify(found?.[index] ?? [], inputs);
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
  notes: Notes = new Map(),
): Promise<Result> {
  (tx as Queuing)[NOTES] = notes;
  const groups: Group[] = [];
  let sent = Promise.resolve();
  let last: Promise<unknown> = sent;
  // One at a time, because `pg` is giving up its own queue of queries. A send that failed fails all that follow.
  const afterWrites = <Answer>(query: () => Promise<Answer>): Promise<Answer> => {
    const waiting = groups.splice(0);
    sent = Promise.all([sent, last]).then(async () => {
      for (const group of waiting) await send(tx, group);
    });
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
