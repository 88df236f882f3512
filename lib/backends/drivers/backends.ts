import { CurfewError, messageOf } from "@/lib/util/errors";
import { bestEffort } from "@/lib/util/wait";
import { AbsentDriver } from "./absent-driver";
import type { Driver, Health } from "./contract";
import { Unreachable } from "./unreachable";

const HEALTH_MS = 4000;

/** The configured places where agents run, by name, in order of preference. */
export class Backends extends Map<string, Driver> {
  /** Looks up a name that a caller gave, and throws if there is no such backend. */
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

  /** Looks up an agent's backend. One that has left `config.yaml` gets an `AbsentDriver`. */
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

  /** A backend that does not answer in time counts as failing. */
  async health(name: string): Promise<Health> {
    const failing = (detail: string): Health => ({ status: "failing", detail });
    const asking = this.driver(name)
      .health()
      .catch((error) => failing(messageOf(error)));
    return (
      (await bestEffort(asking, HEALTH_MS)) ?? failing(`It did not answer within ${HEALTH_MS / 1000} s.`)
    );
  }

  /** The backend itself, unless it is a local one that cannot start an agent in a terminal: then the first that can. */
  withTerminal(name: string): string {
    if (!this.driver(name).isLocal) return name;
    const suits = ({ terminal, canSpawn }: Driver): boolean => terminal !== undefined && canSpawn;
    return [name, ...this.keys()].find((candidate) => suits(this.driver(candidate))) ?? name;
  }

  async preferred({ images = false } = {}): Promise<string> {
    for (const [name, { usesImages }] of this) {
      if (usesImages === images && (await this.health(name)).status !== "missing") return name;
    }
    throw new CurfewError(
      "INVALID_ARGUMENT",
      "No backend here runs images.",
      "Start Docker, or leave out the image.",
    );
  }
}
