import { describeNeverSignedIn } from "@/lib/model/approval-wording";
import { bringsBack } from "@/lib/model/phases";
import type { Unadopted } from "@/lib/model/shapes/backends";
import type { AgentImpact, ContainerClaim, Impact } from "@/lib/model/shapes/impact";
import type { BatchView } from "@/lib/model/shapes/operations";
import { CONTAINERS_UNCHECKED, VERB_WORDS } from "@/lib/model/wording";
import { sumBy } from "@/lib/util/collections";
import { formatBytes, listSome, plural, processCount } from "@/lib/util/format";
import { oneLine } from "@/lib/util/terminal-text";
import { printTaskAndSpend } from "./describe-agent";
import { bold, print, red, yellow } from "./output";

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
