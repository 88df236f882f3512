import { safeDestination } from "@/lib/model/sign-in-problems";
import type { SignIn } from "@/lib/use-cases/auth/sign-in";
import { withQuery } from "@/lib/util/query";

const MAX_FORM_BYTES = 16_384;

export function seeOther(location: string, cookies: string[] = []): Response {
  const headers = new Headers({ Location: location, "Cache-Control": "no-store" });
  for (const cookie of cookies) headers.append("Set-Cookie", cookie);
  return new Response(null, { status: 303, headers });
}

/** Redirects to the dashboard, or back to the sign-in page with the cause. */
export function signInResponse(result: SignIn, next?: string | null): Response {
  if ("cookies" in result) return seeOther(safeDestination(result.destination ?? next), result.cookies);
  const destination = safeDestination(next);
  return seeOther(
    withQuery("/sign-in", { problem: result.problem, next: destination !== "/" && destination }),
  );
}

/** These forms need no sign-in, so a body that is too large or of unknown size is treated as empty. */
export async function readForm(request: Request): Promise<URLSearchParams> {
  const size = Number(request.headers.get("content-length") ?? Number.POSITIVE_INFINITY);
  return new URLSearchParams(size <= MAX_FORM_BYTES ? await request.text() : "");
}
