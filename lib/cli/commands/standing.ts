import { Argument, type Command } from "commander";
import { STANDING_HOLDERS, type StandingHolder, VERBS, type Verb } from "@/db/types";
import { describeStanding } from "@/lib/model/approval-wording";
import { Client } from "../client";
import {
  type CommonFlags,
  refuseDryRun,
  UsageError,
  withCommonFlags,
  withExamples,
  withWorkspaceFilter,
} from "../flags";
import { addChange } from "../groups";
import { answer, formatExpiry, print, printTable } from "../output";

interface GrantFlags extends CommonFlags, Partial<Record<"who" | "expires", string>> {
  ownOnly?: boolean;
}

async function list(flags: CommonFlags): Promise<void> {
  const page = await new Client().call("GET /standing-approvals");
  await answer(flags, page, ({ standingApprovals }) => {
    if (standingApprovals.length === 0) return print("There are no standing approvals.");
    const rows = standingApprovals.map((standing) => [
      standing.grantedBy.name,
      formatExpiry(standing.expiresAt, standing.expired),
      describeStanding(standing),
      standing.id,
    ]);
    return printTable(rows, ["GRANTED BY", "EXPIRES", "SAYS", "ID"]);
  });
}

async function grant(holder: StandingHolder, verbs: Verb[], flags: GrantFlags): Promise<void> {
  const { who, workspace, ownOnly, expires: expiresIn, reason } = flags;
  if (!reason) throw new UsageError("A standing approval needs a reason.", "Give one with --reason.");
  const input = { holder, who, verbs, workspace, ownOnly, expiresIn, reason };
  await answer(flags, await new Client().call("POST /standing-approvals", input), ({ standingApproval }) =>
    print(`Granted ${standingApproval.id}. ${describeStanding(standingApproval)}`),
  );
}

async function revoke(id: string, flags: CommonFlags): Promise<void> {
  const revoked = await new Client().call("DELETE /standing-approvals/:id", { id });
  await answer(flags, revoked, ({ standingApproval }) =>
    print(`Revoked. It said: ${describeStanding(standingApproval)}`),
  );
}

async function ownAgents(state: "on" | "off" | undefined, flags: CommonFlags): Promise<void> {
  const client = new Client();
  const answered = await (state
    ? client.call("POST /standing-approvals/own-agents", { enabled: state === "on", reason: flags.reason })
    : client.call("GET /standing-approvals/own-agents"));
  await answer(flags, answered, ({ enabled }) =>
    print(
      enabled
        ? "On: people may stop their own agents without approval."
        : "Off: stopping one's own agent follows its workspace's rules.",
    ),
  );
}

export function addStandingCommands(program: Command): void {
  const standing = withCommonFlags(program.command("standing"))
    .description("list, grant and revoke approvals that are given ahead of time")
    .enablePositionalOptions()
    .action(list);
  withExamples(
    standing,
    'curfew standing grant schedules hibernate --reason "the evening curfew"',
    "curfew standing own-agents on",
  );
  withWorkspaceFilter(addChange(standing, "grant", "let someone take these actions without asking"))
    .addArgument(new Argument("<holder>", "who may").choices(STANDING_HOLDERS))
    .addArgument(new Argument("<actions...>", "what they may do").choices(VERBS))
    .option("--who <name>", "which one, for the holder agent or person")
    .option("--own-only", "only to itself and what it spawned")
    .option("--expires <length>", "such as 12h or 30d (default: never)")
    .action(grant);
  refuseDryRun(withCommonFlags(standing.command("revoke <id>")))
    .description("end one at once")
    .action(revoke);
  addChange(standing, "own-agents", "whether people may stop their own agents without approval")
    .addArgument(new Argument("[state]", "leave it out to see which it is").choices(["on", "off"]))
    .action(ownAgents);
}
