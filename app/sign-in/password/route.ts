import { readForm, signInResponse } from "@/lib/api/sign-in-response";
import { currentRuntime } from "@/lib/runtime/runtime";
import { signInWithPassword } from "@/lib/use-cases/auth/sign-in";

export async function POST(request: Request): Promise<Response> {
  const form = await readForm(request);
  const credentials = { name: form.get("name") ?? "", password: form.get("password") ?? "" };
  return signInResponse(
    await signInWithPassword(currentRuntime(), credentials, request.headers),
    form.get("next"),
  );
}
