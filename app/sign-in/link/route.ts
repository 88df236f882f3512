import { seeOther } from "@/lib/api/sign-in-response";
import { signInWithLink } from "@/lib/auth/sign-in";
import { currentRuntime } from "@/lib/runtime/runtime";

export async function GET(request: Request): Promise<Response> {
  const token = new URL(request.url).searchParams.get("token") ?? "";
  const result = await signInWithLink(currentRuntime(), token, request.headers);
  return "cookies" in result ? seeOther("/", result.cookies) : seeOther("/sign-in?link=spent");
}

/** Link previews ask with HEAD, and must not use the link up. */
export function HEAD(): Response {
  return new Response(null, { status: 204 });
}
