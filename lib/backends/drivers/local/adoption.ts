import path from "node:path";
import type { Claim } from "@/lib/backends/processes/claim";
import { looksLikeHost } from "@/lib/backends/processes/hosts";
import { commandLineOf } from "@/lib/backends/processes/inspector";
import { commandsIn, isInteractiveShell, showsTypedLoop } from "@/lib/backends/processes/shells";
import {
  idOf,
  type KnownClis,
  keyOf,
  type ProcessId,
  type ProcessInfo,
} from "@/lib/backends/processes/types";
import type { Adoption, Candidate, LocalCandidate } from "../contract";
import { type FoundAgent, isBareShell } from "./finding";
import { launchDirectoryOf, relaunchOf } from "./relaunch";

export const TYPED_LOOP = "It is a loop in a shell, which cannot be rebuilt from its processes.";

interface AdoptionContext {
  clis: KnownClis;
  /** What its terminal shows and has shown, where that can be read. */
  screen: string | null;
  leader: ProcessInfo;
  host: ProcessId | null;
}

/** A `sleep` at a prompt may be a loop between two rounds. Only the screen shows what the loop runs. */
export function isWaitingAtPrompt({ main, shell, cliCommand }: FoundAgent): boolean {
  return shell !== null && !cliCommand && main.name === "sleep";
}

/** Whether it runs in a loop typed at a shell. No process holds that line's text, so this reads the screen. */
function loopOf(
  found: FoundAgent,
  { clis, screen }: Pick<AdoptionContext, "clis" | "screen">,
): Claim["loop"] {
  const { roots, main, shell } = found;
  if (!shell || isBareShell(found)) return undefined;
  // The second word is what an interpreter was given, and a title may hold several.
  const programs = roots
    .flatMap(({ pid }) => commandLineOf(pid).slice(0, 2))
    .map((word) => path.basename(word.split(" ")[0] ?? ""));
  if (screen && programs.some((program) => showsTypedLoop(screen, program))) return "shown";
  return isWaitingAtPrompt(found) || clis.isOneOff(found.cliCommand ?? commandLineOf(main.pid))
    ? "possible"
    : undefined;
}

export function describeFound(
  found: FoundAgent,
  { clis, screen }: Pick<AdoptionContext, "clis" | "screen">,
): Pick<Candidate, "command" | "cliCommand" | "directory"> {
  const isLoop = screen && !found.cliCommand && loopOf(found, { clis, screen }) === "shown";
  const typed = isLoop ? commandsIn(screen).findLast(clis.isAgentCli) : undefined;
  return {
    command: typed ?? commandLineOf(found.main.pid),
    cliCommand: found.cliCommand,
    directory: launchDirectoryOf(found.cli ?? found.main),
  };
}

export function describeLocal(
  { main, cli, shell, cliCommand }: FoundAgent,
  clis: KnownClis,
  naming: Pick<LocalCandidate, "isNameMadeUp" | "terminalName">,
): LocalCandidate {
  // Each round of a loop that was typed at a shell is a new process.
  const mayRepeat = !cliCommand || (cli === main && clis.isOneOff(cliCommand));
  return { process: idOf(cli ?? main), instance: keyOf((mayRepeat && shell) || main), ...naming };
}

function obstacleTo(found: FoundAgent, { loop }: Claim): string | null {
  if (isBareShell(found))
    return "Its pane was at a shell prompt when it was adopted, so there is no command to run.";
  if (loop === "shown" || isInteractiveShell(commandLineOf(found.main.pid))) return TYPED_LOOP;
  return found.roots.length > 1
    ? "It is a shell pipeline, which cannot be rebuilt from its processes."
    : null;
}

export type LocalAdoption = Omit<Adoption, "handle"> & { claim: Claim };

export function adoptionOf(found: FoundAgent, context: AdoptionContext): LocalAdoption {
  const { roots, main, cli, shell } = found;
  const claim: Claim = {
    main: idOf(main),
    leader: idOf(context.leader),
    roots: roots.map(idOf),
    helpers: [],
    shell: shell && idOf(shell),
    loop: loopOf(found, context),
    looksLikeHost: looksLikeHost(main),
    host: context.host,
    cgroup: null,
    adopted: true,
  };
  const { launch, obstacle } = relaunchOf(main, cli);
  return { claim, launch, obstacle: obstacleTo(found, claim) ?? obstacle };
}
