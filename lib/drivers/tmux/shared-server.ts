import fs from "node:fs";
import type { ProcessInfo } from "@/lib/processes/types";
import { defaultSocket, tmux } from "./client";

/**
 * An agent that runs `tmux` may happen to start the user's default server, and every later session then
 * inherits the agent's marks. That server is the agent's only while it has just the pane that it began
 * with and nobody attached. Returns those of these processes that must therefore be spared.
 */
export async function sharedAmong(candidates: ProcessInfo[]): Promise<ProcessInfo[]> {
  if (!fs.existsSync(defaultSocket())) return [];
  const answer = await tmux(defaultSocket(), [
    "list-panes",
    "-a",
    "-F",
    "#{pid} #{pane_id} #{session_attached}",
  ]).catch(() => null);
  // A server that hangs cannot say whose it is.
  if (!answer) return candidates.filter(({ name }) => name !== "tmux: client");
  const panes = answer.stdout.trim().split("\n");
  return candidates.filter(({ pid }) =>
    panes.some((pane) => pane.startsWith(`${pid} `) && pane !== `${pid} %0 0`),
  );
}
