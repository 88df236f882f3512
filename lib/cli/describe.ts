import type { Step } from "@/db/types";
import { describeNeverSignedIn } from "@/lib/model/approval-wording";
import { bringsBack } from "@/lib/model/phases";
import { awaitsTurn, canContinue, currentStep } from "@/lib/model/progress";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { Unadopted } from "@/lib/model/shapes/backends";
import type { AgentImpact, ContainerClaim, Impact } from "@/lib/model/shapes/impact";
import type { BatchView, OperationView } from "@/lib/model/shapes/operations";
import type { Alert } from "@/lib/model/shapes/spend";
import { describeSpend, formatRate } from "@/lib/model/spend-wording";
import { ALERT_WORDS } from "@/lib/model/status";
import { shortTask } from "@/lib/model/task";
import { CONTAINERS_UNCHECKED, CONTINUE_WORDS, stepLabel, VERB_WORDS } from "@/lib/model/wording";
import { sumBy } from "@/lib/util/collections";
import { formatBytes, listSome, plural, processCount } from "@/lib/util/format";
import { oneLine } from "@/lib/util/terminal-text";
import { bold, dim, formatComing, formatTime, green, print, red, yellow } from "./output";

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

function effectOf(verb: Impact["verb"], { agent, processes, pauseBy, freezeObstacle }: AgentImpact): string {
  if (bringsBack(verb)) return "brings it back";
  if (verb === "interrupt") return "ends its turn, and leaves it running";
  if (verb === "pause" && pauseBy === "gate") return "only keeps it from being started";
  if (processes.length === 0 && !agent.endedAt) return "stops it";
  const ports = processes.flatMap((process) => process.ports ?? []);
  const what = [
    processCount(processes.length),
    formatBytes(sumBy(processes, ({ memoryBytes }) => memoryBytes)),
  ];
  if (ports.length > 0) what.push(`port ${listSome(ports.map(String))}`);
  if (verb !== "pause") return `ends ${what.join(", ")}`;
  return pauseBy === "freeze"
    ? `freezes ${what.join(", ")}`
    : `stops ${what.join(", ")}. ${freezeObstacle ?? ""}`;
}

function describeClaim({ id, name, standing, reason }: ContainerClaim, chosen: string[]): string {
  if (standing === "proven") return `Stops its container ${name}.`;
  if (standing === "spared") return `Spares the container ${name}, because ${reason}.`;
  if (chosen.includes(id)) return `Also stops the container ${name}, which came from its directory.`;
  return `The container ${name} came from its directory, and is stopped only with --with-stacks.`;
}

export function describeAlert({ kind, detail, until }: Alert): string {
  return `${ALERT_WORDS[kind]}${until ? ` until ${formatTime(until)}` : ""}. ${detail}`;
}

/** So that nobody stops the wrong agent. */
export function printTaskAndSpend({
  task,
  spend,
  alerts,
}: Pick<AgentView, "task" | "spend" | "alerts">): void {
  if (task) print(`  Task: ${oneLine(shortTask(task))}`);
  if (spend) print(`  Spent: ${[describeSpend(spend), formatRate(spend)].filter(Boolean).join(", now ")}`);
  for (const alert of alerts) print(`  ${yellow("!")} ${oneLine(describeAlert(alert))}`);
}

export function printSpared({ spared = [] }: Pick<BatchView, "spared">): void {
  for (const { name, reason } of spared) print(oneLine(`Spared ${name}: ${reason}.`));
}

export function printUnadopted(unadopted: Unadopted[] = []): void {
  if (unadopted.length === 0) return;
  print(yellow(`! ${plural(unadopted.length, "agent CLI runs", "agent CLIs run")} outside the fleet:`));
  for (const { name, harness, place, directory } of unadopted)
    print(`  ${oneLine(`${name} (${harness}, ${place}, in ${directory})`)}`);
}

export function printImpact(
  { verb, agents, spared, unadopted, approval }: Impact,
  {
    withApproval = true,
    chosenContainers = [],
  }: { withApproval?: boolean; chosenContainers?: string[] } = {},
): void {
  if (agents.length === 0) print("It would touch no agent.");
  for (const impact of agents) {
    const { agent, named, refusal, risk } = impact;
    const effect = refusal ? red(oneLine(`${refusal.message} ${refusal.hint}`)) : effectOf(verb, impact);
    print(`${VERB_WORDS[verb].label} ${bold(oneLine(agent.name))}${named ? "" : " (child)"}: ${effect}`);
    printTaskAndSpend(agent);
    if (impact.wayBack && (verb !== "pause" || impact.pauseBy === "stop"))
      print(`  ${oneLine(impact.wayBack.detail)}`);
    if (risk && verb.endsWith("kill")) print(`  ${yellow("!")} ${oneLine(risk)}`);
    if (impact.loss) print(`  ${red("!")} ${oneLine(impact.loss.description ?? "")}`);
    if (impact.sideEffect) print(`  ${yellow("!")} ${oneLine(impact.sideEffect)}`);
    if (impact.leavesRunning) print(`  ${oneLine(impact.leavesRunning)}`);
    if (impact.unreachable) print(`  ${yellow("!")} Its backend is not answering, so this would wait.`);
    for (const claim of impact.containers) print(oneLine(`  ${describeClaim(claim, chosenContainers)}`));
    if (impact.containersUnchecked) print(`  ${yellow("!")} ${CONTAINERS_UNCHECKED}`);
  }
  for (const { name, reason } of spared) print(`Spares ${oneLine(name)}: ${reason}`);
  printUnadopted(unadopted);
  if (withApproval && approval.waitingFor)
    print(
      oneLine(`Needs approval from ${approval.waitingFor}.${describeNeverSignedIn(approval.neverSignedIn)}`),
    );
}
