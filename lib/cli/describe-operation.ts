import type { Step } from "@/db/types";
import { awaitsTurn, canContinue, currentStep } from "@/lib/model/progress";
import type { OperationView } from "@/lib/model/shapes/operations";
import { describeSpend } from "@/lib/model/spend-wording";
import { CONTINUE_WORDS, stepLabel, VERB_WORDS } from "@/lib/model/wording";
import { listSome } from "@/lib/util/format";
import { oneLine } from "@/lib/util/terminal-text";
import { bold, dim, formatComing, green, print, red, yellow } from "./output";

const STEP_MARKS: Record<Step["status"], string> = {
  succeeded: green("✓"),
  skipped: dim("–"),
  failed: red("✗"),
  cancelled: dim("✗"),
  blocked: yellow("!"),
  running: "…",
  pending: dim("·"),
};

export function printStep(step: Step): void {
  print(
    `  ${STEP_MARKS[step.status]} ${stepLabel(step).padEnd(20)} ${dim(oneLine(step.detail ?? ""))}`.trimEnd(),
  );
}

export function printOutcome({
  id,
  verb,
  agentId,
  agentName,
  status,
  summary,
  steps,
  receipt,
  requestId,
  options,
}: OperationView): void {
  const { label, done } = VERB_WORDS[verb];
  const name = bold(oneLine(agentName));
  if (status === "succeeded") print(`${green("✓")} ${done} ${name}. ${oneLine(summary ?? "")}`);
  else if (status === "running")
    print(`… ${label} of ${name} is under way. Follow it with: curfew operations show ${id}`);
  else if (status === "scheduled")
    print(
      `${green("✓")} ${label} of ${name} is set for ${formatComing(options.at ?? "")}. To call it off: curfew operations cancel ${id}`,
    );
  else if (status === "blocked" && awaitsTurn({ steps }))
    print(
      `… ${label} of ${name} waits for the end of its turn. To call it off: curfew operations cancel ${id}`,
    );
  else if (status === "awaiting-approval")
    print(
      `${yellow("…")} ${label} of ${name} needs approval (${requestId}). ${oneLine(steps[0]?.detail ?? "")}`,
    );
  else if (status !== "blocked")
    print(`${red("✗")} ${label} of ${name}: ${status}. ${oneLine(summary ?? "")}`);
  else {
    print(
      `${yellow("!")} ${label} of ${name} is blocked. ${oneLine(steps.find((step) => step.status === "blocked")?.detail ?? "")}`,
    );
    print("  It goes on by itself once the cause is gone.");
    if (canContinue({ verb, steps }))
      print(`  ${CONTINUE_WORDS[currentStep(steps)?.blockedOn ?? "work"]}: curfew operations continue ${id}`);
    print(`  Leave the agent running: curfew operations cancel ${id}`);
  }
  if (receipt?.question?.isDeclined && verb !== "interrupt")
    print("  The question on its screen was declined.");
  if (receipt?.handoff?.by === "curfew") print(dim("  Curfew wrote its handoff, from its transcript."));
  if (receipt?.spend) print(`  It had spent ${describeSpend(receipt.spend)}.`);
  for (const { name, pid, reason } of receipt?.spared ?? [])
    print(oneLine(`  Spared ${name} (${pid}). ${reason}`));
  if (receipt?.containers.length)
    print(
      oneLine(
        `  Containers stopped: ${listSome(
          receipt.containers.map(({ name }) => name),
          20,
        )}`,
      ),
    );
  if (receipt?.place) print(`  ${oneLine(receipt.place)}`);
  for (const warning of receipt?.warnings ?? []) print(`  ${yellow("!")} ${oneLine(warning)}`);
  if (verb.endsWith("kill") && (receipt?.rescueRef || receipt?.handoff))
    print(dim(`  To see what it left: curfew rescue ${agentId}`));
}
