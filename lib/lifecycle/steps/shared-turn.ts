import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { describeSharedTurn, endSharedTurn, type SharedTurn } from "@/lib/lifecycle/runs/shared-turn";
import { isLive } from "@/lib/model/phases";
import { logFor } from "@/lib/store/operations";
import type { StepContext } from "./step";

/** Ends a turn that a freeze or a signal would not reach, and says what is left. */
export async function leaveSharedServer(
  context: StepContext,
): Promise<{ turn: SharedTurn; warnings: string[] }> {
  const { runtime, operation, agent, report } = context;
  const harness = runtime.harnesses.of(agent);
  const [driver, run] = [driverOf(runtime, agent), runOf(agent)];
  const mayShare = agent.adopted && harness.runsTurnsInService && isLive(agent) && driver.isLocal;
  const seen = mayShare && (await driver.observe([run])).get(agent.runId);
  const turn = seen && seen.state === "alive" ? await endSharedTurn(harness, driver, run, seen) : "none";
  const warning = describeSharedTurn(harness, turn);
  if (!warning) return { turn, warnings: [] };
  const summary = "Ended its turn, which ran in a shared server.";
  await report({
    detail: turn === "ended" ? summary : warning,
    receipt: { usedSharedServer: true, ...(turn === "ended" && { wasMidTurn: true }) },
    ...(turn === "ended" && {
      commit: (tx) => logFor(tx, operation, agent, { type: "agent.interrupted", summary }),
    }),
  });
  return { turn, warnings: [warning] };
}
