import { CurfewError } from "@/lib/util/errors";
import type { Driver, Run, Terminal } from "./contract";

type Capabilities = Record<
  "spawn" | "images" | "adopt" | "terminal" | "messages" | "freeze" | "local",
  boolean
>;

/** As REST and Settings list them. */
export function capabilitiesOf(driver: Driver): Capabilities {
  return {
    spawn: driver.canSpawn,
    images: driver.usesImages,
    // Adopting is part of the core.
    adopt: true,
    terminal: driver.terminal !== undefined,
    messages: driver.messenger !== undefined,
    freeze: driver.freezer !== undefined,
    local: driver.isLocal,
  };
}

export function noTerminal(): CurfewError {
  return new CurfewError(
    "FAILED_PRECONDITION",
    "This agent has no terminal to type into.",
    "Start agents that take input on a backend with a terminal, such as tmux.",
  );
}

export function requireTerminal({ terminal }: Driver): Terminal {
  if (!terminal) throw noTerminal();
  return terminal;
}

/** Why this run cannot be frozen, or null if it can. */
export function whyUnfreezable({ freezer, whyNoFreezer }: Driver, run: Run): string | null {
  return freezer ? freezer.obstacle(run) : (whyNoFreezer ?? "Its backend has no way to freeze it.");
}
