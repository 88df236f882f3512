import { errorResponse } from "@/lib/api/respond";
import { currentRuntime } from "@/lib/runtime/runtime";
import { lastSeq } from "@/lib/store/log/head";
import { CurfewError } from "@/lib/util/errors";

export const dynamic = "force-dynamic";

export async function GET(): Promise<Response> {
  const runtime = currentRuntime();
  const isDatabaseOpen = await lastSeq(runtime.db).then(
    () => true,
    () => false,
  );
  if (isDatabaseOpen && runtime.supervisor.isRunning) return Response.json({ status: "ok" });
  const cause = isDatabaseOpen ? "The supervisor is not running." : "The database is not open.";
  return errorResponse(
    runtime,
    new CurfewError("UNAVAILABLE", cause, "The server's output has the details."),
  );
}
