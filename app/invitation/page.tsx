import type { Metadata } from "next";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { Invitation } from "@/components/sign-in/invitation";
import { asProblem } from "@/lib/model/sign-in-problems";
import { currentRuntime } from "@/lib/runtime/runtime";
import { isPlaceholderEmail } from "@/lib/store/users";
import { findInvitee } from "@/lib/use-cases/people/invitations";

export const metadata: Metadata = { title: "Invitation" };

export default async function InvitationPage({
  searchParams,
}: {
  searchParams: Promise<Record<string, unknown>>;
}): Promise<ReactNode> {
  const query = await searchParams;
  const { db, config, clock } = currentRuntime();
  const token = String(query.token);
  const user = await findInvitee(db, token, clock.now());
  if (!user) redirect("/sign-in?problem=invitation-spent");
  const providerName = isPlaceholderEmail(user.email) ? undefined : config.sso?.name;
  return (
    <Invitation
      token={token}
      name={user.name}
      userRole={user.role}
      providerName={providerName}
      problem={asProblem(query.problem)}
    />
  );
}
