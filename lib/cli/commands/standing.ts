import { Argument, type Command } from "commander";
import { describeStanding } from "@/lib/model/approval-wording";
import { Client } from "../client";
import { type CommonFlags, refuseDryRun, withCommonFlags, withExamples } from "../flags";
import { answer, formatExpiry, print, printTable } from "../output";

async function list(flags: CommonFlags): Promise<void> {
  const page = await new Client().call("GET /standing-approvals");
  await answer(flags, page, ({ standingApprovals }) => {
    if (standingApprovals.length === 0) return print("There are no standing approvals.");
    const rows = standingApprovals.map((standing) => [
      standing.grantedBy.name,
      formatExpiry(standing.expiresAt, standing.expired),
      describeStanding(standing),
    ]);
    return printTable(rows, ["GRANTED BY", "EXPIRES", "SAYS"]);
  });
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
    .description("list the approvals that were given ahead of time")
    .enablePositionalOptions()
    .action(list);
  withExamples(standing, "curfew standing own-agents on");
  refuseDryRun(withCommonFlags(standing.command("own-agents"), "reason"))
    .description("whether people may stop their own agents without approval")
    .addArgument(new Argument("[state]", "leave it out to see which it is").choices(["on", "off"]))
    .action(ownAgents);
}
