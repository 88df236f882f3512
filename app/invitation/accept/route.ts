import { readForm, seeOther, signInResponse } from "@/lib/api/sign-in-response";
import { currentRuntime } from "@/lib/runtime/runtime";
import { acceptInvitation } from "@/lib/use-cases/people/invitations";
import { withQuery } from "@/lib/util/query";

export async function POST(request: Request): Promise<Response> {
  const form = await readForm(request);
  const token = form.get("token") ?? "";
  const result = await acceptInvitation(
    currentRuntime(),
    { token, name: form.get("name") ?? "", password: form.get("password") ?? "" },
    request.headers,
  );
  if ("problem" in result && result.problem === "weak-password")
    return seeOther(withQuery("/invitation", { token, ...result }));
  return signInResponse(result);
}
