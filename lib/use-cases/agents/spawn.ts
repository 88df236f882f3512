import type { Reader } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import type { AgentBudget, PendingLaunch } from "@/db/types";
import { capabilitiesOf } from "@/lib/backends/drivers/capability-checks";
import type { Driver } from "@/lib/backends/drivers/contract";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import { cliArgumentsOf } from "@/lib/backends/harnesses/cli-command";
import { isEndingText } from "@/lib/backends/harnesses/ending-input";
import { generic } from "@/lib/backends/harnesses/generic";
import type { Harness } from "@/lib/backends/harnesses/harness";
import type { Launch } from "@/lib/backends/processes/launch";
import { requireBudgetToSpawn } from "@/lib/lifecycle/budgets/require";
import { completeLaunch, newConversation } from "@/lib/lifecycle/runs/launch";
import { deleteLaunch, saveLaunch } from "@/lib/lifecycle/runs/launch-file";
import { authorize } from "@/lib/model/authorize";
import type { AgentView } from "@/lib/model/shapes/agents";
import { requireDiskSpace } from "@/lib/runtime/disk";
import { ownerCall, placeOf } from "@/lib/runtime/replicas/owner-call";
import type { Place } from "@/lib/runtime/replicas/replicas";
import type { Context } from "@/lib/runtime/runtime";
import { writeFor } from "@/lib/runtime/write";
import { getAgent, requireFreeName } from "@/lib/store/agents";
import { requireRoomUnderCap } from "@/lib/store/cap";
import { requireOpenFleet, requireOpenIssue } from "@/lib/store/gates";
import { appendEvent } from "@/lib/store/log/append";
import { queueMessage } from "@/lib/store/messages";
import { personBehind } from "@/lib/store/owner";
import { budgetAtSpawn } from "@/lib/use-cases/budgets/at-spawn";
import { CurfewError } from "@/lib/util/errors";
import { newId, sha256 } from "@/lib/util/ids";
import { parseInput } from "@/lib/util/parse";
import { resolveLaunch } from "./command-line";
import { applyTemplate, overrideOf, requireAllowedChoices, requireVariables } from "./from-template";
import { launchFrom, type SpawnInput, spawnSchema } from "./spawn-input";
import { confinedToParent, findParent, requireOpenParent } from "./spawn-parent";
import { viewOneAgent } from "./view";

async function checkLaunch(ctx: Context, backend: string, harness: Harness, launch: Launch): Promise<void> {
  const driver = ctx.runtime.backends.driver(backend);
  if (!driver.canSpawn)
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `Curfew cannot start agents on the ${backend} backend.`,
      "Start it with that system's own tools, and adopt it.",
    );
  if (!driver.terminal && harness.isInteractive(cliArgumentsOf(harness, launch.command))) {
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `${harness.title} is interactive, and the ${backend} backend has no terminal.`,
      "Use the tmux backend (install tmux if need be), or run it in its non-interactive mode.",
    );
  }
  await driver.validate(launch);
}

function checkPrompt(driver: Driver, harness: Harness, { command }: Launch, prompt: string): void {
  const isOneOff = harness.prompt && !harness.isInteractive(cliArgumentsOf(harness, command));
  const problem =
    (!capabilitiesOf(driver).terminal && "Its backend has no terminal to type into.") ||
    (isOneOff && "A one-off run takes no input.") ||
    (isEndingText(harness, prompt) && "It would end the agent, or run a shell command.");
  if (problem)
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `The first prompt cannot be sent. ${problem}`,
      "Leave it out, or put it in the command.",
    );
}

/** Starts an agent. A dry run checks everything, and answers null. */
export async function spawnAgent(
  ctx: Context,
  rawInput: unknown,
  { demo = false, mode = "first", inherited }: Partial<Pick<Start, "demo" | "mode" | "inherited">> = {},
): Promise<{ agent: AgentView | null }> {
  authorize(ctx, "spawn agents");
  const { runtime } = ctx;
  const asked = parseInput(spawnSchema, rawInput);
  const filled = await applyTemplate(ctx, asked);
  const { input, template } = filled;
  const parent = await findParent(ctx, input);
  const backend =
    input.backend ??
    parent?.backend ??
    (await runtime.backends.preferred({ images: input.image !== undefined }));
  await requireAllowedChoices(ctx, filled, backend);
  requireVariables(ctx, filled, backend);
  const place = placeOf(runtime, backend, input.machine ?? parent?.machine);
  const isOverridden = template !== null && overrideOf(template, asked) !== undefined;
  const budget = budgetAtSpawn(ctx, input.budget, template);
  return start.at(ctx, place, { input, parent, place, budget, demo, mode, inherited, isOverridden });
}

interface Start {
  input: SpawnInput;
  parent: AgentRow | null;
  place: Place;
  budget: AgentBudget | null;
  demo: boolean;
  mode: PendingLaunch["mode"];
  /** An admin changed what its template says. */
  isOverridden: boolean;
  /** From an ended agent that it takes over from. */
  inherited?: Pick<AgentRow, "command" | "cliState">;
}

export const start = ownerCall(
  "start",
  async (
    ctx,
    { input, parent, place, budget, demo, mode, inherited, isOverridden }: Start,
  ): Promise<{ agent: AgentView | null }> => {
    const { runtime } = ctx;
    const { backend, machine } = place;
    if (machine && machine !== runtime.replicas.machine)
      throw new CurfewError(
        "UNAVAILABLE",
        `No replica is running on the machine ${machine}.`,
        "Start Curfew there, or name another with --machine.",
      );
    const driver = runtime.backends.named(backend);
    const given = await launchFrom(input, driver, parent?.backend === backend ? parent.directory : undefined);
    const resolved = resolveLaunch(runtime.harnesses, given, capabilitiesOf(driver));
    const launch = await confinedToParent(ctx, parent, resolved.launch);
    const harness = input.harness ? runtime.harnesses.named(input.harness) : (resolved.harness ?? generic);
    requireDiskSpace(runtime);
    await checkLaunch(ctx, backend, harness, launch);
    if (input.prompt) checkPrompt(driver, harness, launch, input.prompt);

    const agent = {
      id: newId("ag"),
      name: input.name,
      workspace: input.workspace ?? parent?.workspace ?? "default",
      kind: input.kind,
      backend,
      machine,
      harness: harness.name,
      directory: launch.directory,
      command: inherited?.command ?? resolved.shown,
      cliState: inherited?.cliState ?? null,
      issue: input.issue ?? parent?.issue ?? null,
      parentId: parent?.id ?? null,
      spawnedBy: ctx.actor.id,
      owner: await personBehind(runtime.db, ctx),
      protected: input.protected,
      budget,
      demo: demo || (parent?.demo ?? false),
      phase: "starting",
      runId: newId("run"),
      pendingLaunch: {
        from: null,
        actor: ctx.actor,
        channel: ctx.channel,
        operationId: null,
        mode,
        conversation: newConversation(harness, launch, mode, inherited?.cliState?.hasAdoptedCommand ?? false),
      },
      runStartedAt: new Date(),
      createdAt: new Date(),
    } satisfies typeof agents.$inferInsert;

    const requireRoom = async (db: Reader): Promise<void> => {
      await requireFreeName(db, agent);
      await requireOpenFleet(db);
      await requireOpenIssue(db, agent);
      await requireBudgetToSpawn(db, runtime, agent);
      if (parent) await requireOpenParent(db, parent.id);
      await requireRoomUnderCap(db, agent.workspace);
    };
    if (input.dryRun) {
      await requireRoom(runtime.db);
      return { agent: null };
    }

    const failure = await runtime.supervisor.mutex.runExclusive(agent.id, async () => {
      saveLaunch(runtime.home, agent.id, launch);
      await writeFor(ctx, async (tx) => {
        await requireRoom(tx);
        await tx.insert(agents).values(agent);
        await appendEvent(tx, ctx, {
          type: "agent.spawned",
          agent,
          reason: input.reason,
          summary: `Spawned in ${agent.directory}${input.template ? `, from the template ${input.template}` : ""}.`,
          data: {
            backend,
            harness: agent.harness,
            parentId: agent.parentId,
            template: input.template ?? null,
            ...(budget && { budget }),
            ...(isOverridden && { isOverridden }),
            commandHash: sha256(JSON.stringify(agent.command)),
          },
        });
        if (input.prompt) await queueMessage(tx, ctx, await getAgent(tx, agent.id), { text: input.prompt });
      }).catch((error) => {
        deleteLaunch(runtime.home, agent.id);
        throw error;
      });
      return completeLaunch(runtime, agent.id).catch((error) => {
        if (!isUnreachable(error)) throw error;
        throw new CurfewError(
          "UNAVAILABLE",
          `${agent.name} has not started yet. ${error.message}`,
          "It starts when the backend answers. Kill it to give that up.",
        );
      });
    });
    if (failure)
      throw new CurfewError(
        "UNAVAILABLE",
        `${agent.name} could not be started. ${failure}`,
        "Run `curfew doctor`.",
      );
    return { agent: await viewOneAgent(runtime, await getAgent(runtime.db, agent.id)) };
  },
);
