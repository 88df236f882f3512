/** The program that demo agents run. It behaves like an agent CLI, and calls no model. */
import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import { parseArgs } from "node:util";
import { between, Coder, think } from "./coder";
import type { Behaviour } from "./demo-agents";
import { dim, LineEditor, yellow } from "./line-editor";

const { values, positionals } = parseArgs({
  options: { session: { type: "string" }, resume: { type: "string" }, headless: { type: "boolean" } },
  allowPositionals: true,
});
const [part = "", file = "", serverPidFile = ""] = positionals;

function exitWithServer(): void {
  const serverPid = Number(fs.readFileSync(serverPidFile, "utf8"));
  setInterval(() => {
    try {
      // Signal 0 only asks whether the process exists.
      process.kill(serverPid, 0);
    } catch {
      process.exit(0);
    }
  }, 1000);
}

function startChild(childPart: string, { detached = false } = {}): void {
  spawn(process.execPath, [process.argv[1] ?? "", childPart, file, serverPidFile], {
    detached,
    stdio: "ignore",
  });
}

const BEHAVIOURS: Record<Behaviour, (coder: Coder, editor: LineEditor) => Promise<void>> = {
  works: (coder) => coder.work(Number.POSITIVE_INFINITY),
  idles: (coder) => coder.work(3, () => "Done. Ready for the next task."),
  waits: async (coder, editor) => {
    await coder.work(3);
    const isAllowed = await editor.confirm("Allow git push to origin?");
    await coder.work(2, () => (isAllowed ? "A demo pushes nothing. Done." : "Not pushed. Done."));
  },
  serves: (coder) => {
    startChild("dev-server", { detached: true });
    return coder.work(Number.POSITIVE_INFINITY);
  },
  builds: (coder) => {
    startChild("test-worker");
    startChild("test-worker");
    return coder.work(Number.POSITIVE_INFINITY);
  },
  hangs: async (coder, editor) => {
    process.on("SIGTERM", () => {});
    await coder.work(3, () => `${yellow("●")} Backfilling 1,204,311 rows`);
    editor.setBusy(true);
    editor.hang();
  },
};

async function runAgent(behaviour: Behaviour): Promise<void> {
  const editor = new LineEditor();
  const transcript = `.git/demo-${values.resume ?? values.session ?? "headless"}.txt`;
  editor.print(dim("Curfew demo agent: a real process that only pretends to write code.\n"));
  if (values.resume)
    editor.print(
      `${fs.readFileSync(transcript, "utf8").split("\n").slice(-12).join("\n")}${dim("Resumed this conversation.")}`,
    );
  await BEHAVIOURS[behaviour](new Coder(editor, file, transcript), editor);
}

exitWithServer();
if (part === "test-worker") {
  setInterval(() => think(between(0, 30)), 1000);
} else if (part === "dev-server") {
  http
    .createServer((_, response) => response.end("A Curfew demo agent started this server.\n"))
    .listen(0, "127.0.0.1");
} else {
  await runAgent(part as Behaviour);
}
