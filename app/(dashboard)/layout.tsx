import os from "node:os";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { Dashboard } from "@/components/shell/dashboard";
import { identify } from "@/lib/auth/authenticate";
import { currentRuntime } from "@/lib/runtime/runtime";
import * as actions from "../actions";

/** Pages hold no data of their own: all of it comes through REST, which checks the caller again. */
export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const requestHeaders = await headers();
  const ctx = await identify(currentRuntime(), requestHeaders);
  if (!ctx?.role) redirect("/sign-in");
  return (
    <Dashboard session={{ userName: ctx.actor.name, homeDirectory: os.homedir(), actions: { ...actions } }}>
      {children}
    </Dashboard>
  );
}
