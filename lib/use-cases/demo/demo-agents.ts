import type { Kind, Verb } from "@/db/types";

export type Behaviour = "works" | "serves" | "builds" | "idles" | "waits" | "hangs";

export interface DemoRole {
  name: string;
  behaviour: Behaviour;
  /** The source file that it works on. */
  file: string;
  task: string;
  model: string;
  /** `loop` fails one call for ever. The others end its first turn. */
  trouble?: "loop" | "rate-limit" | "credit";
  /** How many responses it has had in the past week. */
  earlierResponses?: number;
  /** How many times the usual number of tokens it uses. */
  responseSize?: number;
  /** How much of a subscription is used. */
  planPercent?: number;
  budget?: string;
  /** It is stopped as the demo starts, so that History has something to show. */
  stop?: { verb: Verb; reason: string };
  subagent?: string;
  issue?: string;
  parent?: string;
  workspace?: string;
  kind?: Kind;
  backend?: string;
  uncommitted?: boolean;
  unpushed?: number;
}

const [OPUS, SONNET, CODEX] = ["claude-opus-4-5", "claude-sonnet-4-5", "gpt-5-codex"];

/** Parents come before their children. */
export const DEMO_AGENTS: DemoRole[] = [
  {
    name: "bump-deps",
    behaviour: "idles",
    file: "versions.ts",
    task: "Update the dependencies that have patches",
    model: SONNET,
    earlierResponses: 14,
    stop: { verb: "kill", reason: "Its pull request is merged." },
  },
  {
    name: "rename-tables",
    behaviour: "serves",
    file: "schema.ts",
    task: "Give the order tables plural names",
    model: OPUS,
    earlierResponses: 40,
    uncommitted: true,
    stop: { verb: "force-kill", reason: "It was on the wrong branch." },
  },
  {
    name: "fix-auth",
    behaviour: "serves",
    file: "session.ts",
    task: "Fix the sign-out that follows a token refresh",
    model: OPUS,
    earlierResponses: 60,
    budget: "$100",
    subagent: "Find the callers of refreshSession",
    issue: "AUTH-212",
    uncommitted: true,
  },
  {
    name: "fix-auth-review",
    behaviour: "idles",
    file: "session.ts",
    task: "Review the session fix for races",
    model: SONNET,
    earlierResponses: 8,
    issue: "AUTH-212",
    parent: "fix-auth",
  },
  {
    name: "fix-auth-tests",
    behaviour: "builds",
    file: "session.test.ts",
    task: "Cover token refresh with tests",
    model: SONNET,
    earlierResponses: 20,
    issue: "AUTH-212",
    parent: "fix-auth",
  },
  {
    name: "billing-migration",
    behaviour: "works",
    file: "invoices.ts",
    task: "Move invoices to the new ledger tables",
    model: CODEX,
    earlierResponses: 90,
    planPercent: 62,
    issue: "PAY-87",
    unpushed: 2,
  },
  {
    name: "billing-backfill",
    behaviour: "hangs",
    file: "backfill.ts",
    task: "Backfill the ledger from last year's invoices",
    model: CODEX,
    earlierResponses: 25,
    issue: "PAY-87",
    uncommitted: true,
  },
  {
    name: "dark-mode",
    behaviour: "serves",
    file: "theme.ts",
    task: "Add a dark theme to the settings pages",
    model: SONNET,
    earlierResponses: 30,
    trouble: "credit",
    issue: "WEB-431",
  },
  {
    name: "flaky-e2e",
    behaviour: "builds",
    file: "checkout.spec.ts",
    task: "Make the checkout test pass reliably",
    model: OPUS,
    earlierResponses: 110,
    responseSize: 3,
    trouble: "loop",
    issue: "WEB-440",
    uncommitted: true,
  },
  {
    name: "upgrade-react",
    behaviour: "waits",
    file: "app.tsx",
    task: "Upgrade to React 19 and push the branch",
    model: SONNET,
    earlierResponses: 35,
    issue: "WEB-402",
    unpushed: 4,
  },
  {
    name: "docs-refresh",
    behaviour: "idles",
    file: "guide.md",
    task: "Bring the guide up to date with the new API",
    model: CODEX,
    earlierResponses: 15,
    trouble: "rate-limit",
  },
  {
    name: "search-index",
    behaviour: "works",
    file: "indexer.ts",
    task: "Rebuild the search index without downtime",
    model: OPUS,
    responseSize: 10,
    budget: "$2",
    workspace: "demo-infra",
    backend: "process",
  },
  {
    name: "log-triage",
    behaviour: "waits",
    file: "alerts.ts",
    task: "Find what caused last night's alerts",
    model: SONNET,
    earlierResponses: 12,
    workspace: "demo-infra",
    unpushed: 1,
  },
  {
    name: "merge-queue",
    behaviour: "works",
    file: "queue.ts",
    task: "Merge approved pull requests, one at a time",
    model: "claude-haiku-4-5",
    earlierResponses: 70,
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
