import { CurfewError, messageOf } from "@/lib/util/errors";
import { bestEffort } from "@/lib/util/wait";
import { AbsentDriver } from "./absent-driver";
import type { Driver, Health } from "./contract";
import { Unreachable } from "./unreachable";

const HEALTH_MS = 4000;

/** The configured places where agents run, by name, in order of preference. */
export class Backends extends Map<string, Driver> {
  /** For a name that a caller gave. */
  named(name: string): Driver {
    const driver = this.get(name);
    if (driver) return driver;
    const names = [...this.keys()].join(", ");
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `There is no backend named "${name}".`,
      `Use one of: ${names}.`,
    );
  }

  /** For the name that an agent has, which may have been taken out of `config.yaml` since. */
  driver(name: string): Driver {
    return (
      this.get(name) ??
      new AbsentDriver(
        new Unreachable(
          `The backend ${name} is no longer in config.yaml.`,
          "Put it back, and restart Curfew.",
        ),
      )
    );
  }

  /** A backend that hangs has failed, and holds up no other. */
  async health(name: string): Promise<Health> {
    const failing = (detail: string): Health => ({ status: "failing", detail });
    const asking = this.driver(name)
      .health()
      .catch((error) => failing(messageOf(error)));
    return (
      (await bestEffort(asking, HEALTH_MS)) ?? failing(`It did not answer within ${HEALTH_MS / 1000} s.`)
    );
  }

  /** The backend itself, unless it is a local one without a terminal: then the first that has one. */
  withTerminal(name: string): string {
    if (!this.driver(name).capabilities.local) return name;
    return [name, ...this.keys()].find((candidate) => this.driver(candidate).capabilities.terminal) ?? name;
  }

  async preferred({ images = false } = {}): Promise<string> {
    for (const [name, { capabilities }] of this) {
      if (capabilities.images === images && (await this.health(name)).status !== "missing") return name;
    }
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "No backend here runs images.",
      "Start Docker, or leave out the image.",
    );
  }
}
