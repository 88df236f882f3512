import type { Metadata } from "next";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { SignIn } from "@/components/sign-in/sign-in";
import { asProblem, safeDestination } from "@/lib/model/sign-in-problems";
import { currentRuntime } from "@/lib/runtime/runtime";
import { identify } from "@/lib/use-cases/auth/authenticate";

export const metadata: Metadata = { title: "Sign in" };

export default async function SignInPage({
  searchParams,
}: {
  searchParams: Promise<Record<string, unknown>>;
}): Promise<ReactNode> {
  const [query, requestHeaders] = [await searchParams, await headers()];
  const runtime = currentRuntime();
  const next = safeDestination(query.next);
  if ((await identify(runtime, requestHeaders))?.actor.type === "person") redirect(next);
  const problem = query.link === "spent" ? "link-spent" : asProblem(query.problem);
  return <SignIn problem={problem} next={next} providerName={runtime.config.sso?.name} />;
}
