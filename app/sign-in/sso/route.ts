import { seeOther, signInResponse } from "@/lib/api/sign-in-response";
import { safeDestination } from "@/lib/model/sign-in-problems";
import { currentRuntime } from "@/lib/runtime/runtime";

export async function GET(request: Request): Promise<Response> {
  const next = safeDestination(new URL(request.url).searchParams.get("next"));
  const begun = await currentRuntime().auth.provider?.begin(next);
  return begun ? seeOther(begun.url, begun.cookies) : signInResponse({ problem: "sso-failed" }, next);
}
