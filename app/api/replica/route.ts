import { answerReplica } from "@/lib/api/replica";
import { currentRuntime } from "@/lib/runtime/runtime";

export const dynamic = "force-dynamic";

export function POST(request: Request): Promise<Response> {
  return answerReplica(currentRuntime(), request);
}
