import { seeOther, signInResponse } from "@/lib/api/sign-in-response";
import { currentRuntime } from "@/lib/runtime/runtime";
import { signInWithLink } from "@/lib/use-cases/auth/sign-in";

export async function GET(request: Request): Promise<Response> {
  const token = new URL(request.url).searchParams.get("token") ?? "";
  const result = await signInWithLink(currentRuntime(), token, request.headers);
  const isSpent = "problem" in result && result.problem === "link-spent";
  return isSpent ? seeOther("/sign-in?link=spent") : signInResponse(result);
}

/** Link previews ask with HEAD, and must not use the link up. */
export function HEAD(): Response {
  return new Response(null, { status: 204 });
}
