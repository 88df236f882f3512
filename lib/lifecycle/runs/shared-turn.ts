// A CLI that a person started may run its turns in a server that it shares. Only its own key ends such a turn.
import type { Alive, Driver, Run } from "@/lib/backends/drivers/contract";
import type { Harness } from "@/lib/backends/harnesses/harness";
import { readScreen } from "@/lib/backends/harnesses/screen";
import { siteOfProcesses } from "@/lib/backends/harnesses/site";
import { bestEffort, pollUntil } from "@/lib/util/wait";

/** `none`: the CLI runs its own turns. `unseen`: its terminal cannot be read, or did not answer. */
export type SharedTurn = "none" | "resting" | "ended" | "runs-on" | "unseen";

const TURN_END_MS = 3000;
const TERMINAL_MS = 5000;

async function endTurn(harness: Harness, { terminal }: Driver, run: Run): Promise<SharedTurn> {
  const isBusy = async (): Promise<boolean> => {
    const shown = await terminal?.read(run);
    if (!shown) throw new Error("It has no terminal.");
    return !shown.isShell && readScreen(harness, shown.screen).isBusy;
  };
  if (!(await isBusy())) return "resting";
  for (const key of harness.prompt?.interruptKeys ?? []) await terminal?.pressKey(run, key);
  return (await pollUntil(async () => !(await isBusy()), { timeoutMs: TURN_END_MS })) ? "ended" : "runs-on";
}

/** To be called before a freeze or a signal, while the CLI can still read a key. */
export async function endSharedTurn(
  harness: Harness,
  driver: Driver,
  run: Run,
  { localProcesses, held }: Pick<Alive, "localProcesses" | "held">,
): Promise<SharedTurn> {
  const site = run.adopted && harness.runsTurnsInService && siteOfProcesses(harness, localProcesses, 0);
  if (!site || !harness.runsTurnsInService?.(site)) return "none";
  // Its turn was ended when it was frozen.
  if (held) return "resting";
  return (await bestEffort(endTurn(harness, driver, run), TERMINAL_MS)) ?? "unseen";
}

export function describeSharedTurn({ title }: Harness, turn: SharedTurn): string | null {
  const start = `${title} runs its turns in a background server that it shares, which Curfew leaves alone.`;
  const rest = {
    resting: "A command that it left running there goes on until it ends.",
    ended: "Its turn was ended first. A command that it left running there goes on until it ends.",
    "runs-on": "Its turn there could not be ended, and may go on.",
    unseen: "Its terminal cannot be read, so a turn there may go on.",
  };
  return turn === "none" ? null : `${start} ${rest[turn]}`;
}
