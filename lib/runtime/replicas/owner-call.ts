import v8 from "node:v8";
import type { AgentRow } from "@/db/schema";
import { Unreachable } from "@/lib/backends/drivers/unreachable";
import { OFFLINE_HINT } from "@/lib/model/wording";
import { CurfewError, type ErrorBody, messageOf } from "@/lib/util/errors";
import { pollUntil, startTimeLimit } from "@/lib/util/wait";
import type { Context, Runtime } from "../runtime";
import type { Peer, Place } from "./replicas";

const REPLICA_PATH = "/api/replica";

/** Marks a response that is a stream of bytes instead of a `Reply`. */
export const STREAM_HEADER = "x-curfew-stream";

/** Long enough for another replica to take over. */
const OWNER_WAIT_MS = 10_000;
const ANSWER_MS = 660_000;

export type Reply = { result: unknown } | { error: ErrorBody & { isUnreachable?: boolean } };

/** These travel between replicas, which may be of two versions. `api/replica.ts` does not compile until it answers each. */
export type CallName =
  | "adoptable"
  | "answer"
  | "conversation"
  | "count"
  | "dismiss"
  | "examine"
  | "health"
  | "hear"
  | "keeps"
  | "launches"
  | "let go"
  | "listener"
  | "press"
  | "processes"
  | "remove copy"
  | "remove refs"
  | "rescue branch"
  | "rescue diff"
  | "rescue drift"
  | "rescue patch stream"
  | "rescue restore"
  | "rest"
  | "restart"
  | "screen"
  | "snapshot copies"
  | "snapshot refs"
  | "start"
  | "take"
  | "type"
  | "vitals"
  | "way back"
  | "work";

export interface CallMessage {
  name: CallName;
  caller: Omit<Context, "runtime">;
  args: unknown[];
}

/** Work that needs a backend's connection, or the files of the server that owns it. The caller has been authorized. */
export interface OwnerCall<Name extends CallName, Args extends unknown[], Result> {
  name: Name;
  here(ctx: Context, ...args: Args): Promise<Result>;
  on(peer: Peer, ctx: Context, ...args: Args): Promise<Result>;
  /** Runs it on the replica that owns this place. With a single server, that is this one. */
  at(ctx: Context, place: Place, ...args: Args): Promise<Result>;
}

async function send({ url, key }: Peer, call: CallMessage, timeoutMs: number): Promise<unknown> {
  let reply: Reply;
  // The timeout ends when a stream begins: how long that lasts is up to its reader.
  const late = new AbortController();
  const cancelLimit = startTimeLimit(timeoutMs, () => late.abort(new Error("it did not answer in time")));
  try {
    const response = await fetch(url + REPLICA_PATH, {
      method: "POST",
      headers: { authorization: `Bearer ${key}` },
      body: new Uint8Array(v8.serialize(call)),
      signal: late.signal,
    });
    if (!response.ok) throw new Error(`it answered ${response.status}`);
    if (response.headers.has(STREAM_HEADER)) return response.body;
    reply = v8.deserialize(Buffer.from(await response.arrayBuffer()));
  } catch (error) {
    const cause = messageOf((error as Error).cause ?? error);
    throw new Unreachable(
      `The replica at ${url} cannot be reached (${cause}).`,
      `Try again: another takes over within 10 seconds. ${OFFLINE_HINT}`,
    );
  } finally {
    cancelLimit();
  }
  if ("result" in reply) return reply.result;
  const { code, message, hint, isUnreachable } = reply.error;
  throw isUnreachable ? new Unreachable(message, hint) : new CurfewError(code, message, hint);
}

async function ownerOf({ replicas }: Runtime, place: Place): Promise<Peer | "here"> {
  const find = (): Peer | "here" | undefined => (replicas.handles(place) ? "here" : replicas.ownerOf(place));
  const owner = find() ?? (await pollUntil(find, { timeoutMs: OWNER_WAIT_MS }));
  if (owner) return owner;
  throw new Unreachable(`No replica owns the backend ${place.backend} just now.`, "Try again in a moment.");
}

/** A result that is a `ReadableStream` of bytes is passed on as it comes. */
export function ownerCall<Name extends CallName, Args extends unknown[], Result>(
  name: Name,
  here: (ctx: Context, ...args: Args) => Promise<Result>,
  timeoutMs = ANSWER_MS,
): OwnerCall<Name, Args, Result> {
  const on = (peer: Peer, { runtime: _, ...caller }: Context, ...args: Args): Promise<Result> =>
    send(peer, { name, caller, args }, timeoutMs) as Promise<Result>;
  return {
    name,
    here,
    on,
    async at(ctx, place, ...args) {
      const owner = await ownerOf(ctx.runtime, place);
      return owner === "here" ? here(ctx, ...args) : on(owner, ctx, ...args);
    },
  };
}

/** An `ownerCall` that runs on the owner of one agent's backend. */
export function agentCall<Name extends CallName, Args extends unknown[], Result>(
  name: Name,
  here: (ctx: Context, agent: AgentRow, ...args: Args) => Promise<Result>,
): OwnerCall<Name, [AgentRow, ...Args], Result> & {
  for(ctx: Context, agent: AgentRow, ...args: Args): Promise<Result>;
} {
  const call = ownerCall(name, here);
  return { ...call, for: (ctx, agent, ...args) => call.at(ctx, agent, agent, ...args) };
}

/** Where a backend of this name is, for this server or for the machine that is named. */
export function placeOf({ backends, replicas }: Runtime, backend: string, machine?: string | null): Place {
  return {
    backend,
    machine:
      backends.driver(backend).isOnThisMachine && replicas.machine ? (machine ?? replicas.machine) : null,
  };
}
