import { redeemSignInLink } from "@/lib/auth/sign-in";
import { currentRuntime } from "@/lib/runtime/runtime";

export async function GET(request: Request): Promise<Response> {
  const token = new URL(request.url).searchParams.get("token") ?? "";
  const cookies = await redeemSignInLink(currentRuntime(), token, request.headers);
  const headers = new Headers({
    Location: cookies ? "/" : "/sign-in?link=spent",
    "Cache-Control": "no-store",
  });
  for (const cookie of cookies ?? []) headers.append("Set-Cookie", cookie);
  return new Response(null, { status: 303, headers });
}

/** Link previews ask with HEAD, and must not use the link up. */
export function HEAD(): Response {
  return new Response(null, { status: 204 });
}
