import os from "node:os";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { Dashboard } from "@/components/shell/dashboard";
import { PATH_HEADER } from "@/lib/model/headers";
import { currentRuntime } from "@/lib/runtime/runtime";
import { identify } from "@/lib/use-cases/auth/authenticate";
import { showCaller } from "@/lib/use-cases/people/me";
import { withQuery } from "@/lib/util/query";
import * as agents from "../actions/agents";
import * as operations from "../actions/operations";
import * as people from "../actions/people";
import * as schedules from "../actions/schedules";
import * as settings from "../actions/settings";

/** Pages hold no data of their own: all of it comes through REST, which checks the caller again. */
export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const requestHeaders = await headers();
  const ctx = await identify(currentRuntime(), requestHeaders);
  const path = requestHeaders.get(PATH_HEADER);
  if (ctx?.actor.type !== "person") redirect(withQuery("/sign-in", { next: path !== "/" && path }));
  const actions = { ...agents, ...operations, ...people, ...schedules, ...settings };
  return (
    <Dashboard session={{ me: await showCaller(ctx), homeDirectory: os.homedir(), actions }}>
      {children}
    </Dashboard>
  );
}
