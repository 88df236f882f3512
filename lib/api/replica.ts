import v8 from "node:v8";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { findCopies, removeCopyOf } from "@/lib/lifecycle/runs/snapshots/copies";
import { compareWithSnapshot, putFilesBack } from "@/lib/lifecycle/runs/snapshots/drift";
import { findRefs, removeRefs } from "@/lib/lifecycle/runs/snapshots/refs";
import { branchOf, diffOf, hasRepository, patchOf } from "@/lib/lifecycle/runs/snapshots/snapshot";
import {
  type CallMessage,
  type CallName,
  type Reply,
  STREAM_HEADER,
} from "@/lib/runtime/replicas/owner-call";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { launchesOf, vitalsOf } from "@/lib/supervisor/mirror";
import { adoptOne, undoAdoption } from "@/lib/use-cases/agents/adopt";
import { adoptableOn } from "@/lib/use-cases/agents/adoptable";
import { answerAt } from "@/lib/use-cases/agents/answer";
import { healthOf } from "@/lib/use-cases/agents/backends";
import { conversationOf } from "@/lib/use-cases/agents/conversation";
import { takeOffFleet } from "@/lib/use-cases/agents/dismiss";
import { processesOf, screenOf, workOf } from "@/lib/use-cases/agents/inspect";
import { press, typeKeys } from "@/lib/use-cases/agents/press-key";
import { recordHeartbeat, recordUsage } from "@/lib/use-cases/agents/report";
import { restart } from "@/lib/use-cases/agents/restart";
import { start } from "@/lib/use-cases/agents/spawn";
import { requireAcceptsMessages } from "@/lib/use-cases/agents/tell";
import { examine } from "@/lib/use-cases/operations/examine";
import { restartableCheck } from "@/lib/use-cases/operations/start";
import { idleCheck } from "@/lib/use-cases/policies/assess";
import { CurfewError } from "@/lib/util/errors";
import { errorResponse, reportError } from "./respond";

const CALLS: { [Name in CallName]: { name: Name; here(ctx: Context, ...args: never[]): Promise<unknown> } } =
  {
    adoptable: adoptableOn,
    answer: answerAt,
    conversation: conversationOf,
    count: recordUsage,
    dismiss: takeOffFleet,
    examine: examine,
    health: healthOf,
    hear: recordHeartbeat,
    keeps: hasRepository,
    launches: launchesOf,
    "let go": undoAdoption,
    listener: requireAcceptsMessages,
    press: press,
    processes: processesOf,
    "remove copy": removeCopyOf,
    "remove refs": removeRefs,
    "rescue branch": branchOf,
    "rescue diff": diffOf,
    "rescue drift": compareWithSnapshot,
    "rescue patch stream": patchOf,
    "rescue restore": putFilesBack,
    rest: idleCheck,
    restart: restart,
    screen: screenOf,
    "snapshot copies": findCopies,
    "snapshot refs": findRefs,
    start: start,
    take: adoptOne,
    type: typeKeys,
    vitals: vitalsOf,
    "way back": restartableCheck,
    work: workOf,
  };

/** Answers another replica, which is fully trusted: it read its key from the database, which it can also write. */
export async function answerReplica(runtime: Runtime, request: Request): Promise<Response> {
  if (!runtime.replicas.accepts(request.headers.get("authorization")?.replace(/^Bearer /, "") ?? ""))
    return errorResponse(
      runtime,
      new CurfewError("UNAUTHENTICATED", "This is only for other replicas.", "Use /api/v1."),
    );
  const { name, caller, args }: CallMessage = v8.deserialize(Buffer.from(await request.arrayBuffer()));
  let reply: Reply;
  try {
    const call = Object.values(CALLS).find((known) => known.name === name);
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
