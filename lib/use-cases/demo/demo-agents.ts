import type { Kind } from "@/db/types";

export type Behaviour = "works" | "serves" | "builds" | "idles" | "waits" | "hangs";

export interface DemoRole {
  name: string;
  behaviour: Behaviour;
  /** The source file that it works on. */
  file: string;
  issue?: string;
  parent?: string;
  workspace?: string;
  kind?: Kind;
  backend?: string;
  uncommitted?: boolean;
  unpushed?: number;
}

/** Parents come before their children. */
export const DEMO_AGENTS: DemoRole[] = [
  { name: "fix-auth", behaviour: "serves", file: "session.ts", issue: "AUTH-212", uncommitted: true },
  { name: "fix-auth-review", behaviour: "idles", file: "session.ts", issue: "AUTH-212", parent: "fix-auth" },
  {
    name: "fix-auth-tests",
    behaviour: "builds",
    file: "session.test.ts",
    issue: "AUTH-212",
    parent: "fix-auth",
  },
  { name: "billing-migration", behaviour: "works", file: "invoices.ts", issue: "PAY-87", unpushed: 2 },
  { name: "billing-backfill", behaviour: "hangs", file: "backfill.ts", issue: "PAY-87", uncommitted: true },
  { name: "dark-mode", behaviour: "serves", file: "theme.ts", issue: "WEB-431" },
  { name: "flaky-e2e", behaviour: "builds", file: "checkout.spec.ts", issue: "WEB-440", uncommitted: true },
  { name: "upgrade-react", behaviour: "waits", file: "app.tsx", issue: "WEB-402", unpushed: 4 },
  { name: "docs-refresh", behaviour: "idles", file: "guide.md" },
  {
    name: "search-index",
    behaviour: "works",
    file: "indexer.ts",
    workspace: "demo-infra",
    backend: "process",
  },
  { name: "log-triage", behaviour: "waits", file: "alerts.ts", workspace: "demo-infra", unpushed: 1 },
  {
    name: "merge-queue",
    behaviour: "works",
    file: "queue.ts",
    workspace: "demo-infra",
    kind: "service",
    backend: "process",
  },
];

export const DEMO_REQUEST = {
  from: "billing-migration",
  target: "billing-backfill",
  reason: "The backfill has stalled, and holds the lock that my migration needs.",
};
