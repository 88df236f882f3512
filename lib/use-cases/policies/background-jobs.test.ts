import { expect, test } from "vitest";
import { claude } from "@/lib/backends/harnesses/claude";
import { backgroundJobs } from "./background-jobs";

/** Each line is a parent's pid and a command. Pids count from 10. */
const tree = (...lines) =>
  lines.map(([parentPid, commandLine], index) => ({
    pid: 10 + index,
    parentPid,
    commandLine,
    name: commandLine.split(" ")[0],
  }));

test.each([
  ["the CLI alone", tree([1, "claude"]), []],
  ["the CLI under the shell that it was adopted in", tree([1, "bash"], [10, "claude"]), []],
  [
    "an MCP server and its own children",
    tree([1, "claude"], [10, "npm exec some-mcp-server"], [11, "sh -c server"]),
    [],
  ],
  ["a shell job, even one that mentions MCP", tree([1, "claude"], [10, "bash -c npm test mcp"]), [11]],
  ["a job in a folder that mentions MCP", tree([1, "claude"], [10, "node /src/mcp-server/test.js"]), [11]],
  ["a second CLI at work", tree([1, "claude"], [10, "claude -p review"]), [11]],
  ["the CLI under its launcher", tree([1, "node /bin/claude --model x"], [10, "claude --model x"]), []],
  ["a job that only sleeps", tree([1, "claude"], [10, "sleep 600"]), [11]],
  ["a daemon that left its parent", tree([1, "node server.js"], [1, "claude"]), [10]],
])("%s", (_, processes, jobs) => {
  expect(backgroundJobs(claude, processes).map(({ pid }) => pid)).toEqual(jobs);
});
