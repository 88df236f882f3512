// Stands in for murmur's CLI, from its docs. A "VM" is a real process, and the state is in $HOME/murmur.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const folder = `${process.env.HOME}/murmur`;
const words = process.argv.slice(2);
fs.appendFileSync(`${folder}/calls`, `${JSON.stringify(words)}\n`);

function fail(text) {
  console.error(`Error: ${text}`);
  process.exit(1);
}

const fileOf = (slug) => `${folder}/${encodeURIComponent(slug)}.json`;
const all = () =>
  fs
    .readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .map((name) => JSON.parse(fs.readFileSync(`${folder}/${name}`, "utf8")));
const hasEnded = ({ phase }) => ["completed", "failed", "canceled"].includes(phase);

function save(agent) {
  fs.writeFileSync(`${fileOf(agent.slug)}.new`, JSON.stringify(agent));
  fs.renameSync(`${fileOf(agent.slug)}.new`, fileOf(agent.slug));
}

function start(agent) {
  const [program, ...args] = agent.command;
  const child = spawn(program, args, { cwd: agent.directory, detached: true, stdio: "ignore" });
  child.unref();
  save({ ...agent, pid: child.pid, phase: "running" });
}

function stop(agent, phase) {
  if (agent.pid > 1) process.kill(-agent.pid, "SIGKILL");
  save({ ...agent, pid: null, phase });
}

if (fs.existsSync(`${folder}/error`)) fail(fs.readFileSync(`${folder}/error`, "utf8"));
// It finds its settings and sign-in in `.murmur/`, in its working directory or above.
const isSetUp = (directory) =>
  fs.existsSync(`${directory}/.murmur`) || (directory !== "/" && isSetUp(path.dirname(directory)));
if (words[0] !== "spawn" && !isSetUp(process.cwd())) fail("UNAUTHENTICATED: no murmur.local.yaml");
const command = words.splice(0, words[0] === "session" ? 2 : 1).join(" ");
// Like Go's `flag`, it reads flags only up to the first other word.
const flags = [];
while (words[0]?.startsWith("-")) flags.push(...words.splice(0, words[0] === "--workspace" ? 2 : 1));
const [slug, ...rest] = words;
const own = () => all().find((agent) => agent.slug === slug) ?? fail(`NOT_FOUND: no agent ${slug}`);

const COMMANDS = {
  ls: () =>
    JSON.stringify(
      all()
        .filter((agent) => flags.includes("-a") || !hasEnded(agent))
        .map(({ slug, phase }) => ({
          slug,
          phase,
          vm: "murmur-a1b2c3d4",
          progress: "Running the tests",
          progress_at: "",
          cost: 0.42,
        })),
    ),
  status: () =>
    `workflow: account/w/backend/${slug}\nphase:    PHASE_${own().phase.toUpperCase().replaceAll("-", "_")}`,
  spawn: () => start({ slug, directory: rest[0], command: rest.slice(1) }),
  "session send": () => save({ ...own(), messages: [...(own().messages ?? []), rest.join(" ")] }) ?? "sent",
  sleep: () => stop(own(), "sleeping") ?? "VM stopped",
  wake: () => start(own()) ?? "VM started",
  kill() {
    own();
    // With this file it says "killed", and nothing happens.
    if (!fs.existsSync(`${folder}/stuck`))
      for (const agent of all())
        if (`${agent.slug}/`.startsWith(`${slug}/`) && !hasEnded(agent)) stop(agent, "canceled");
    return `killed ${slug}`;
  },
};
console.log((COMMANDS[command] ?? (() => fail("INVALID_ARGUMENT: unknown command")))() ?? "");
