import { type Command, Option } from "commander";
import type { Spend, SpendReport } from "@/lib/model/shapes/spend";
import { formatSpend, formatTokens, LIST_PRICES } from "@/lib/model/spend";
import { SPEND_GROUPS } from "@/lib/model/spend-groups";
import { formatRate } from "@/lib/model/spend-wording";
import { Client } from "../client";
import { type CommonFlags, withCommonFlags, withWorkspaceFilter } from "../flags";
import { answer, dim, formatTime, print, printTable } from "../output";

function cellsOf(spend: Spend): string[] {
  const tokens = [spend.inputTokens, spend.outputTokens, spend.cacheReadTokens, spend.cacheWriteTokens];
  return [
    spend.costUsd === null ? "no price" : formatSpend(spend),
    formatRate(spend) ?? "",
    ...tokens.map((count) => (count === null ? "" : formatTokens(count))),
  ];
}

async function describe({ since, by, total, groups }: SpendReport): Promise<void> {
  if (!total) return print(`Nothing is known to have been spent since ${formatTime(since)}.`);
  const isRepeated = (name: string): boolean => groups.filter((group) => group.name === name).length > 1;
  const rows = groups.map(({ key, name, spend }) => [
    isRepeated(name) ? `${name} (${key})` : name,
    ...cellsOf(spend),
  ]);
  await printTable(
    [...rows, ["Total", ...cellsOf(total)]],
    [by.toUpperCase(), "COST", "NOW", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"],
  );
  print(dim(`Since ${formatTime(since)}. ${LIST_PRICES}${total.isEstimate ? " ~ marks an estimate." : ""}`));
}

export function addSpendCommand(program: Command): void {
  withWorkspaceFilter(withCommonFlags(program.command("spend")))
    .description("show what agents have used, and its cost at list prices")
    .option("--since <time>", "such as 7d or 2026-03-01 (default: today)")
    .addOption(new Option("--by <group>", "how to sum it (default: agent)").choices(SPEND_GROUPS))
    .action(async (flags: CommonFlags & { since?: string; by?: SpendReport["by"] }) => {
      const { since, by, workspace } = flags;
      await answer(flags, await new Client().call("GET /spend", { since, by, workspace }), describe);
    });
}
