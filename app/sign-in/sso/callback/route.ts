import { signInResponse } from "@/lib/api/sign-in-response";
import { currentRuntime } from "@/lib/runtime/runtime";
import { signInWithProvider } from "@/lib/use-cases/auth/sign-in";

export async function GET(request: Request): Promise<Response> {
  return signInResponse(await signInWithProvider(currentRuntime(), request));
}
