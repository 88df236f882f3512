import { serveMcp } from "@/lib/mcp/http";
import { currentRuntime } from "@/lib/runtime/runtime";

export const dynamic = "force-dynamic";

function handle(request: Request): Promise<Response> {
  return serveMcp(currentRuntime(), request);
}

export { handle as DELETE, handle as GET, handle as POST };
