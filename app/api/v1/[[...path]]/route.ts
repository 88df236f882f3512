import { api } from "@/lib/api/router";

export const dynamic = "force-dynamic";

async function handle(request: Request): Promise<Response> {
  return api.fetch(request);
}

export { handle as DELETE, handle as GET, handle as OPTIONS, handle as PATCH, handle as POST, handle as PUT };
