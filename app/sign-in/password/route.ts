import { readForm, signInResponse } from "@/lib/api/sign-in-response";
import { signInWithPassword } from "@/lib/auth/sign-in";
import { currentRuntime } from "@/lib/runtime/runtime";

export async function POST(request: Request): Promise<Response> {
  const form = await readForm(request);
  const credentials = { name: form.get("name") ?? "", password: form.get("password") ?? "" };
  return signInResponse(
    await signInWithPassword(currentRuntime(), credentials, request.headers),
    form.get("next"),
  );
}
