import { signInResponse } from "@/lib/api/sign-in-response";
import { signInWithProvider } from "@/lib/auth/sign-in";
import { currentRuntime } from "@/lib/runtime/runtime";

export async function GET(request: Request): Promise<Response> {
  return signInResponse(await signInWithProvider(currentRuntime(), request));
}
