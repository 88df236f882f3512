import { answerReplica } from "@/lib/replicas/answer";
import { currentRuntime } from "@/lib/runtime/runtime";

export const dynamic = "force-dynamic";

export function POST(request: Request): Promise<Response> {
  return answerReplica(currentRuntime(), request);
}
