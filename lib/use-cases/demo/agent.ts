/** The program that demo agents run. It behaves like an agent CLI, and calls no model. */
import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import { parseArgs } from "node:util";
import { Coder, think } from "./coder";
import { type Behaviour, DEMO_AGENTS, type DemoRole } from "./demo-agents";
import { dim, LineEditor } from "./line-editor";
import { between, Transcript } from "./transcript";

const { values, positionals } = parseArgs({
  options: { session: { type: "string" }, resume: { type: "string" }, headless: { type: "boolean" } },
  allowPositionals: true,
});
/** `part` is a demo agent's name, or a program that one starts. */
const [part = "", serverPidFile = ""] = positionals;

const PLAN_LEFT_MS = 3 * 3_600_000;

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
  spawn(process.execPath, [process.argv[1] ?? "", childPart, serverPidFile], {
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
    await coder.work(3);
    coder.call("Run", "npm run backfill", "backfilling 1,204,311 rows");
    editor.setBusy(true);
    editor.hang();
  },
};

async function runAgent(role: DemoRole): Promise<void> {
  const { behaviour, task, model, trouble, subagent, planPercent, earlierResponses = 0 } = role;
  const editor = new LineEditor();
  const transcript = new Transcript(
    `.git/demo-${values.resume ?? values.session ?? "headless"}.jsonl`,
    model,
  );
  const coder = new Coder(editor, role, transcript);
  editor.print(
    dim("Curfew demo agent: a real process that only pretends to write code and to use tokens.\n"),
  );
  if (values.resume) {
    editor.print([...transcript.lastLines(12), dim("Resumed this conversation.")].join("\n"));
  } else {
    transcript.addEarlierUsage(earlierResponses);
    coder.hear(task);
    if (subagent) coder.delegate(subagent);
  }
  if (planPercent) transcript.addPlan(planPercent, Date.now() + PLAN_LEFT_MS);
  if (!trouble || trouble === "loop") return BEHAVIOURS[behaviour](coder, editor);
  if (behaviour === "serves") startChild("dev-server", { detached: true });
  await coder.work(3);
  coder.meet(trouble);
}

exitWithServer();
if (part === "test-worker") {
  setInterval(() => think(between(0, 30)), 1000);
} else if (part === "dev-server") {
  http
    .createServer((_, response) => response.end("A Curfew demo agent started this server.\n"))
    .listen(0, "127.0.0.1");
} else {
  const role = DEMO_AGENTS.find(({ name }) => name === part);
  if (!role) throw new Error(`The demo has no agent named "${part}".`);
  await runAgent(role);
}
