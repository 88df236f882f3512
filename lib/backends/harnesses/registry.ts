import type { KnownClis } from "@/lib/backends/processes/types";
import { CurfewError } from "@/lib/util/errors";
import { aider } from "./aider";
import { claude } from "./claude";
import { cliArgumentsOf, isCliCommand, isKnownWrapper, isProgramOf } from "./cli-command";
import { codex } from "./codex";
import { demo } from "./demo";
import { type Description, describedHarness } from "./described";
import { gemini } from "./gemini";
import { generic } from "./generic";
import type { Harness } from "./harness";
import { opencode } from "./opencode";

const BUILT_IN: Harness[] = [claude, codex, gemini, opencode, aider, demo, generic];

/** Curfew itself runs a CLI like this, to learn its options. */
const HELP_OR_VERSION = /^--(help|version)$/;

/** A program that sets its title puts all of it in the first word. After a slash, a space may belong to a path. */
function untitled([title = "", ...args]: string[]): string[] {
  const words = title.split(" ");
  const path = words.findIndex((word) => word.includes("/"));
  return [...(path < 0 ? words : [...words.slice(0, path), words.slice(path).join(" ")]), ...args];
}

/** The built-in harnesses and those described in `config.yaml`, which take precedence. */
export class Harnesses {
  private readonly all: Harness[];

  constructor(described: Record<string, Description> = {}) {
    this.all = [
      ...Object.entries(described).map(([name, description]) => describedHarness(name, description)),
      ...BUILT_IN,
    ];
  }

  recognise(command: string[]): Harness | undefined {
    // Any other program may only be naming the CLI, as `vim claude` does.
    const matches = isKnownWrapper(command) ? isCliCommand : isProgramOf;
    const found = this.all.find((harness) => matches(harness, command));
    return found?.isClient?.(cliArgumentsOf(found, command)) ? undefined : found;
  }

  isSharedService(command: string[]): boolean {
    const harness = this.recognise(command);
    return harness?.isSharedService?.(cliArgumentsOf(harness, command)) ?? false;
  }

  knownClis(): KnownClis {
    return {
      isAgentCli: (command) =>
        !HELP_OR_VERSION.test(command.at(-1) ?? "") &&
        (this.recognise(command) !== undefined || this.isSharedService(untitled(command))),
      isOneOff: (command) => {
        const harness = this.recognise(command);
        return harness?.isInteractive(cliArgumentsOf(harness, command)) === false;
      },
      isSharedService: (command) => this.isSharedService(untitled(command)),
    };
  }

  /** An agent whose harness has been taken out of `config.yaml` is generic from then on. */
  of({ harness }: { harness: string }): Harness {
    return this.all.find(({ name }) => name === harness) ?? generic;
  }

  named(name: string): Harness {
    const harness = this.of({ harness: name });
    if (harness.name === name) return harness;
    const names = this.all.filter((known) => known !== demo).map((known) => known.name);
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `There is no harness named "${name}".`,
      `Use one of: ${names.join(", ")}.`,
    );
  }
}
