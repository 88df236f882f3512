import type { ProcessDetail } from "@/lib/drivers/contract";
import type { Harness } from "@/lib/harnesses/harness";
import { isProgramOf } from "@/lib/harnesses/registry";

/** What an agent CLI keeps beside it, and starts again by itself when it is woken. */
const HELPER =
  /mcp|modelcontextprotocol|language-?server|langserver|\blsp\b|tsserver|gopls|rust-analyzer|clangd/i;
const SHELL = /^-?(ba|da|z|k|fi)?sh$/;

/**
 * The agent's processes that are neither its CLI nor that CLI's helpers. A job that sleeps uses no processor,
 * so anything unknown counts as one: the worst that follows is an agent that stays awake.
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
      if (isCli(child)) return jobsBelow(child);
      // The commands that a CLI runs for its model go through a shell, and its helpers do not.
      return isCli(parent) && !SHELL.test(child.name) && HELPER.test(child.commandLine) ? [] : [child];
    });
  // Any further top has been cut loose from its parent, as a daemon is.
  const main = tops.find(isCli) ?? tops[0];
  return main ? [...tops.filter((top) => top !== main), ...jobsBelow(main)] : [];
}
