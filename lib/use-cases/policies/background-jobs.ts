import path from "node:path";
import type { ProcessDetail } from "@/lib/backends/drivers/contract";
import { argumentsOf } from "@/lib/backends/harnesses/arguments";
import { isProgramOf } from "@/lib/backends/harnesses/cli-command";
import type { Harness } from "@/lib/backends/harnesses/harness";

/** Helpers that an agent CLI runs, and starts again by itself when it is woken. */
const HELPER =
  /mcp|modelcontextprotocol|language-?server|langserver|\blsp\b|tsserver|gopls|rust-analyzer|clangd/i;
const LAUNCHER = /^(node|npx|npm|exec|bunx?|uvx?|tool|run|pipx|python[\d.]*|deno|-.*)$/;

/** The package or file name that is being run, without its folder, which could match HELPER by accident. */
function programOf({ commandLine }: ProcessDetail): string {
  const word = commandLine.split(" ").find((part) => !LAUNCHER.test(path.basename(part))) ?? "";
  return word.startsWith("@") ? word : (word.match(/\/node_modules\/(.+)/)?.[1] ?? path.basename(word));
}

function argumentsIn({ commandLine }: ProcessDetail): string {
  return argumentsOf(commandLine.split(" ")).join(" ");
}

/**
 * The agent's processes that are neither its CLI nor that CLI's helpers. A sleeping job uses no processor time, so
 * anything unknown counts as a job: at worst, the agent stays awake.
 */
export function backgroundJobs(harness: Harness, processes: ProcessDetail[]): ProcessDetail[] {
  const pids = new Set(processes.map(({ pid }) => pid));
  const tops = processes.filter(({ parentPid }) => !pids.has(parentPid));
  const isCli = ({ commandLine, name }: ProcessDetail): boolean =>
    isProgramOf(harness, commandLine.split(" ")) || isProgramOf(harness, [name]);
  const childrenOf = ({ pid }: ProcessDetail): ProcessDetail[] =>
    processes.filter(({ parentPid }) => parentPid === pid);
  const jobsBelow = (parent: ProcessDetail): ProcessDetail[] =>
    childrenOf(parent).flatMap((child) => {
      // A launcher passes its own arguments on to the real CLI. Different arguments mean a second CLI at work.
      if (isCli(child))
        return !isCli(parent) || argumentsIn(child) === argumentsIn(parent) ? jobsBelow(child) : [child];
      return isCli(parent) && HELPER.test(programOf(child)) ? [] : [child];
    });
  // Any other root process has been detached from its parent, as a daemon is.
  const main = tops.find(isCli) ?? tops[0];
  return main ? [...tops.filter((top) => top !== main), ...jobsBelow(main)] : [];
}
