import v8 from "node:v8";
import { letGo, take } from "@/lib/agents/adopt";
import { adoptableOn } from "@/lib/agents/adoptable";
import { healthOf } from "@/lib/agents/backends";
import { processesOf, screenOf, workOf } from "@/lib/agents/inspect";
import { hear } from "@/lib/agents/report";
import { restart } from "@/lib/agents/rescue";
import { branchOf, diffOf, keeps, patchOf } from "@/lib/agents/snapshot";
import { start } from "@/lib/agents/spawn";
import { errorResponse, reportError } from "@/lib/api/respond";
import { press } from "@/lib/conversations/press-key";
import { requireListener } from "@/lib/conversations/tell";
import { isUnreachable } from "@/lib/drivers/unreachable";
import { CurfewError } from "@/lib/errors";
import { examine } from "@/lib/operations/examine";
import { wayBackCheck } from "@/lib/operations/request";
import { restCheck } from "@/lib/policies/assess";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { launchesOf, vitalsOf } from "./mirror";
import { type Request as Asked, type Reply, STREAM_HEADER } from "./owner-call";

const CALLS: { name: string; here(ctx: Context, ...args: never[]): Promise<unknown> }[] = [
  ...[start, take, letGo, adoptableOn, healthOf, screenOf, processesOf, workOf, hear, press, requireListener],
  ...[diffOf, patchOf, branchOf, keeps, restart, examine, wayBackCheck, restCheck, vitalsOf, launchesOf],
];

/** Answers another replica. Its key comes from the database, so it could already write whatever it liked. */
export async function answerReplica(runtime: Runtime, request: Request): Promise<Response> {
  if (!runtime.replicas.accepts(request.headers.get("authorization")?.replace(/^Bearer /, "") ?? ""))
    return errorResponse(
      runtime,
      new CurfewError("UNAUTHENTICATED", "This is only for other replicas.", "Use /api/v1."),
    );
  const { name, caller, args }: Asked = v8.deserialize(Buffer.from(await request.arrayBuffer()));
  let reply: Reply;
  try {
    const call = CALLS.find((known) => known.name === name);
    if (!call)
      throw new CurfewError(
        "UNAVAILABLE",
        "The replica that owns its backend is another version.",
        "Finish the upgrade.",
      );
    const result = await call.here({ ...caller, runtime }, ...(args as never[]));
    if (result instanceof ReadableStream) return new Response(result, { headers: { [STREAM_HEADER]: "1" } });
    reply = { result };
  } catch (error) {
    reply = { error: { ...reportError(runtime, error), isUnreachable: isUnreachable(error) } };
  }
  return new Response(new Uint8Array(v8.serialize(reply)));
}
