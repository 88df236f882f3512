import type { Metadata } from "next";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { SignIn } from "@/components/shell/sign-in";
import { identify } from "@/lib/auth/authenticate";
import { currentRuntime } from "@/lib/runtime/runtime";

export const metadata: Metadata = { title: "Sign in" };

export default async function SignInPage({
  searchParams,
}: {
  searchParams: Promise<{ link?: string }>;
}): Promise<ReactNode> {
  const requestHeaders = await headers();
  if (await identify(currentRuntime(), requestHeaders)) redirect("/");
  return <SignIn isLinkSpent={(await searchParams).link === "spent"} />;
}
