import { Backends } from "./backends";
import { createMachine } from "./local/create";
import type { LocalOptions } from "./local/machine";
import { ProcessDriver } from "./process/driver";
import { type BackendSettings, DRIVER_TYPES } from "./registry";
import { TmuxDriver } from "./tmux/driver";

/** The built-in backends, then one of each type that can be detected, then the rest of `config.yaml`'s. */
export function createBackends(options: LocalOptions, configured: BackendSettings = {}): Backends {
  const machine = createMachine(options);
  const backends = new Backends([
    ["tmux", new TmuxDriver(machine)],
    ["process", new ProcessDriver(machine)],
  ]);
  for (const type of DRIVER_TYPES) {
    const own = Object.entries(configured).filter(([, { driver }]) => driver === type.name);
    // Two backends on one engine would each offer the other's agents.
    if (own.length === 0 && type.isDetected && !configured[type.name])
      backends.set(type.name, type.create(type.settings.parse({}), { name: type.name, machine }));
    for (const [name, settings] of own) backends.set(name, type.create(settings, { name, machine }));
  }
  return backends;
}
