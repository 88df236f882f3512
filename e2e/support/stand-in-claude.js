// A stand-in for Claude Code, for the faults that the real one cannot be made to show on cue.
// It has its screen, its arguments and its transcripts, and logs what happens to it beside its directory.
import { execSync, spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const args = process.argv.slice(2);
const option = (name) => (args.includes(name) ? args[args.indexOf(name) + 1] : undefined);
const id = option("--resume") ?? option("--session-id") ?? `own-${process.pid}`;
const config = process.env.CLAUDE_CONFIG_DIR ?? path.join(process.env.HOME, ".claude");
const transcript = path.join(config, "projects", process.cwd().replace(/\W/g, "-"), `${id}.jsonl`);
const logFile = `${process.cwd()}.log`;
const quirks = process.env.QUIRKS ?? "";
const log = (entry) => fs.appendFileSync(logFile, `${JSON.stringify({ id, ...entry })}\n`);

if (quirks.includes("session-file")) {
  fs.mkdirSync(path.join(config, "sessions"), { recursive: true });
  fs.writeFileSync(path.join(config, "sessions", `${process.pid}.json`), JSON.stringify({ sessionId: id }));
}

let [input, output, mode, pastedAt] = ["", "", "idle", 0];

function draw() {
  const rule = "─".repeat(60);
  const menu = `Do you want to proceed?\n❯ 1. Yes\n  2. No${quirks.includes("exit-menu") ? ", exit" : ""}`;
  const box = `${rule}\n❯ ${input}\n${rule}\n  ${mode === "busy" ? "esc to interrupt" : "? for shortcuts"}`;
  process.stdout.write(`\x1b[2J\x1b[H${output}\n${mode === "menu" ? menu : box}`);
}

function record(role, content) {
  fs.mkdirSync(path.dirname(transcript), { recursive: true });
  const entry = { type: role, timestamp: new Date().toISOString(), message: { role, content } };
  fs.appendFileSync(transcript, `${JSON.stringify(entry)}\n`);
}

function answer(text, delayMs = 100, act = () => {}) {
  mode = "busy";
  setTimeout(async () => {
    await act();
    record("assistant", text);
    [output, mode] = [text, "idle"];
    draw();
  }, delayMs);
}

function commit() {
  execSync("git add -A && git commit -m asked");
}

function submit(text) {
  log({ submitted: text });
  if (text === "/exit") process.exit(0);
  record("user", text);
  const file = text.match(/handoff to the file (\S+)/)?.[1];
  if (text === "MENU") mode = "menu";
  else if (text === "BUSY" || (quirks.includes("mute") && text.includes("Curfew"))) mode = "busy";
  else if (text === "JOB")
    answer("started", 0, () => spawn("sh", ["-c", "sleep 170; :"], { stdio: "ignore" }));
  else if (text === "CD") answer("moved", 0, () => process.chdir(process.env.ELSEWHERE ?? ".."));
  else if (file && quirks.includes("busy-after-file")) {
    fs.writeFileSync(file, "written before a long turn");
    mode = "busy";
  } else if (file && !quirks.includes("no-file"))
    answer("written", 4000, () => fs.writeFileSync(file, "handoff in a file"));
  else if (text.includes("Reply with a handoff")) answer("handoff in a reply");
  else if (text.includes("Commit your") && !quirks.includes("no-commit")) answer("committed", 2500, commit);
  else answer("ok");
}

function press(key) {
  if (mode === "menu") {
    log({ chose: key === "\x1b" ? "No" : "Yes" });
    mode = "idle";
  } else if (key === "\x1b") {
    log({ interrupted: true });
    mode = "idle";
  } else if (key === "\x03") {
    input = "";
  } else if (key !== "\r") {
    input += key;
  } else if (quirks.includes("no-enter")) {
    log({ ignored: input });
  } else if (Date.now() - pastedAt < (quirks.includes("slow-enter") ? 1500 : 15)) {
    input += "\n";
  } else if (input.trim()) {
    submit(input.trim());
    input = "";
  }
}

log({ args, cwd: process.cwd() });
process.stdout.write("\x1b[?2004h");
process.stdin
  .setRawMode(true)
  .setEncoding("utf8")
  .on("data", (data) => {
    for (const piece of data.split("\x1b[200~")) {
      const [pasted, keys] = piece.includes("\x1b[201~") ? piece.split("\x1b[201~") : ["", piece];
      if (pasted && mode !== "menu") [input, pastedAt] = [input + pasted.replaceAll("\r", "\n"), Date.now()];
      for (const key of keys) press(key);
    }
    draw();
  });
draw();
setTimeout(() => process.exit(1), 180_000);
