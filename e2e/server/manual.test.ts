// The manual against the product: its commands parse, its links lead somewhere, and its recipes work.
import fs from "node:fs";
import path from "node:path";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { main } from "@/lib/cli/main";
import { simpleCommands } from "@/lib/use-cases/agents/shell-words";
import { startInProcess } from "../support/in-process";
import { until } from "../support/processes";
import { SLEEPER, sh } from "../support/programs";
import { ROOT } from "../support/sandbox";
import { CurfewWithClaude } from "../support/stand-in";

const PAGES = [
  "README.md",
  ...fs.readdirSync(`${ROOT}/docs`, { recursive: true }).map((file) => `docs/${file}`),
].filter((file) => file.endsWith(".md"));

const CODE_BLOCK = /^ *```(\w*)\n(.*?)^ *```/gms;
const BEFORE_COMMENT_OR_REDIRECTION = /^(?:'[^']*'|"[^"]*"|(?! #| \d>)[^'"|<>])*/;
const ID = /\b(req|op)_[0-9a-f]{16}\b/g;

const textOf = (page: string) => fs.readFileSync(path.resolve(ROOT, page), "utf8");
const proseOf = (page: string) => textOf(page).replace(CODE_BLOCK, "");

function linesOf(page: string, language: string) {
  return [...textOf(page).matchAll(CODE_BLOCK)]
    .filter((block) => block[1] === language)
    .flatMap((block) => block[2].replaceAll("\\\n", "").trim().split("\n"));
}

/** Each call of `curfew` in a page's shell blocks, in order. */
function commandsOf(page: string) {
  return linesOf(page, "sh")
    .filter((line) => /^[^#]*\bcurfew /.test(line))
    .flatMap((line) => {
      const [command] = line.match(BEFORE_COMMENT_OR_REDIRECTION);
      const commands = /^['"]/.test(line.slice(command.length)) ? null : simpleCommands(command, () => "x");
      if (!commands) throw new Error(`${page}: this cannot be split into words: ${line}`);
      return commands
        .map(({ words }) => words.slice(words.findIndex((word) => !word.isAssignment)))
        .filter(([program]) => program?.value === "curfew")
        .map(([, ...words]) => ({ line, args: words.map(({ value }) => value) }));
    });
}

/** The real parser with every action left out. It answers with its objection, if it has one. */
async function parser() {
  const { action } = Command.prototype;
  const actions = vi.spyOn(Command.prototype, "action").mockImplementation(function () {
    return action.call(this.configureOutput({ writeOut: () => {} }), () => {});
  });
  const parse = vi.spyOn(Command.prototype, "parseAsync").mockResolvedValue(undefined);
  await main([], ROOT);
  const [program] = parse.mock.contexts;
  for (const spy of [actions, parse]) spy.mockRestore();
  return (args: string[]) =>
    program.parseAsync(args, { from: "user" }).then(
      () => null,
      (error) => (error.exitCode === 0 ? null : error.message),
    );
}

test("the command line accepts every command in the manual", async () => {
  const objectionTo = await parser();
  for (const wrong of [
    "nap auth",
    "ls --asleep",
    "status",
    "status a b",
    "schedules skip",
    "adopt --auto no",
  ])
    expect(await objectionTo(wrong.split(" ")), wrong).toMatch(/^error: /);

  const refused = [];
  for (const page of PAGES) {
    for (const { line, args } of commandsOf(page)) {
      const objection = await objectionTo(args);
      if (objection) refused.push(`${page}: ${line}: ${objection}`);
    }
  }
  expect(refused).toEqual([]);
  expect(PAGES.flatMap(commandsOf).length).toBeGreaterThan(50);
});

/** As GitHub makes them from headings. */
function anchorsOf(page: string) {
  const slugs = [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return slugs.map((slug, at) => {
    const earlier = slugs.slice(0, at).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

function linksOf(page: string) {
  const prose = proseOf(page).replace(/`[^`\n]*`/g, "");
  return [...prose.matchAll(/(?:\]\(|(?:src|href)=")([^)"\s]+)/g)]
    .map(([, link]) => link)
    .filter((link) => !/^\w+:/.test(link));
}

function leadsSomewhere(page: string, link: string) {
  const [file, anchor] = link.split("#");
  const target = path.join(ROOT, file ? path.join(path.dirname(page), file) : page);
  return fs.existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
}

test("every link, anchor and picture in the manual exists", () => {
  const broken = PAGES.flatMap((page) =>
    linksOf(page)
      .filter((link) => !leadsSomewhere(page, link))
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page at the top of docs/", () => {
  const pages = PAGES.filter((page) => path.dirname(page) === "docs");
  expect(linksOf("README.md")).toEqual(expect.arrayContaining(pages));
});

/** Someone who types a page's commands in order, with the ids that they were shown in place of the page's. */
class Reader {
  curfew = new CurfewWithClaude();
  /** For the lines that end in `# as NAME`. */
  tokens: Record<string, string> = {};
  left: ReturnType<typeof commandsOf>;
  private ids: Record<string, string> = {};

  constructor(private page: string) {
    this.left = commandsOf(page);
    onTestFinished(() => this.curfew.close());
  }

  /** A command that the page takes for granted. */
  async run(args: string[], { status = 0, env = {} } = {}) {
    const result = await this.curfew.run([...args, "--yes"], { env });
    const output = result.stdout + result.stderr;
    expect(result.status, `curfew ${args.join(" ")}\n${output}`).toBe(status);
    for (const [id, kind] of output.matchAll(ID)) this.ids[kind] = id;
    return output;
  }

  /** The page's next command, which must begin with `start`. */
  next(start: string, { status = 0, flags = [] } = {}) {
    const { line, args } = this.left.shift();
    expect(args.join(" ").slice(0, start.length), line).toBe(start);
    const person = line.match(/# as (\w+)$/)?.[1];
    const env = person ? { CURFEW_TOKEN: this.tokens[person] } : {};
    const typed = args.map((word) => word.replace(ID, (_, kind) => this.ids[kind]));
    return this.run([...typed, ...flags], { status, env });
  }

  /** The page quotes a line with these words, and that line is in the output, ids and paths apart. */
  expectQuoted(words: string, output: string) {
    const general = (text: string) => text.replace(ID, "ID").replace(/\S*\/\S+|[0-9a-f-]{36}/g, "…");
    const quoted = linesOf(this.page, "text").find((line) => line.includes(words));
    expect(general(output)).toContain(general(quoted ?? `a quoted line with "${words}"`));
  }

  untilPhase(agent: { id: string }, phase: string) {
    return until(async () => (await this.curfew.agent(agent)).phase === phase);
  }
}

test("the walk-through for a team works as written", async () => {
  const reader = new Reader("docs/team.md");
  const curfew = await startInProcess(reader.curfew);
  const agent = await curfew.spawn("flaky-e2e", SLEEPER);
  await curfew.spawn("dark-mode", SLEEPER, { workspace: "demo" });

  for (const user of ["omar", "dana"]) {
    expect(await reader.next(`users add ${user}`)).toContain("/invitation");
    reader.tokens[user] = (await curfew.api("/tokens", { user })).token;
  }
  await reader.next("kill", { status: 3, flags: ["--no-wait"] });
  expect(await reader.next("requests")).toContain("kill flaky-e2e");
  await reader.next("requests req_");
  expect(await curfew.phases([agent])).toEqual(["running"]);
  await reader.next("approve");
  await reader.untilPhase(agent, "terminated");

  expect(await reader.next("log --request")).toMatch(/Approved by dana.*omar asked to kill/s);
  expect(await reader.next("log --view decisions")).toContain("Approved by dana");
  await reader.next("log verify");
  expect(await reader.next("schedules add evening")).not.toContain("needs approval");
  reader.expectQuoted("standing approval", await reader.next("schedules add weekend"));
  expect(await reader.next("standing grant schedules")).toContain("Granted");
  await reader.next("standing own-agents on");
  expect(reader.left).toEqual([]);
});

function spawnInWorkTree(curfew: CurfewWithClaude, name: string) {
  const [shop, cwd] = [`${curfew.work}/shop`, `${curfew.work}/${name}`];
  fs.renameSync(curfew.repository(), shop);
  curfew.git(shop, "worktree", "add", cwd);
  fs.writeFileSync(`${cwd}/draft.txt`, "draft");
  return curfew.spawn(name, SLEEPER, { cwd });
}

async function killsThatWait(reader: Reader) {
  const { curfew } = reader;
  const { directory } = await curfew.spawn("auth", SLEEPER, { cwd: curfew.repository({ dirty: true }) });
  expect(await reader.run(["kill", "auth"], { status: 3 })).toContain("Kill of auth is blocked");
  expect(await reader.next("status")).toContain("uncommitted");
  await reader.next("operations cancel");
  await reader.next("kill auth --allow-dirty");
  await reader.next("rescue");
  expect(curfew.git(directory, "show", "saved-work:new.txt")).toBe("new");

  const billing = await curfew.spawn("billing", SLEEPER);
  const dana = await curfew.person("dana", "approver");
  await reader.run(["kill", "billing", "--no-wait"], { status: 3 });
  await reader.next("pause");
  await reader.next("approve");
  await reader.untilPhase(billing, "terminated");
  await curfew.api(`DELETE /users/${dana.id}`);

  await curfew.spawn("search", SLEEPER);
  await reader.next("kill search --force");
}

async function agentsThatAreNotFound(reader: Reader) {
  const { curfew } = reader;
  const output = await reader.run(["status", "doc"], { status: 1 });
  for (const words of ["There is no agent", "Did you mean"]) reader.expectQuoted(words, output);
  expect(await reader.next("ls --all")).toContain("search");

  await curfew.session("work", SLEEPER);
  curfew.tmux("new-window", "-d", "-t", "work:2", "-c", curfew.directory(), ...SLEEPER);
  await until(async () => (await curfew.api("/adoptable")).sessions.length === 2);
  expect(await reader.next("adopt")).toContain("work:2.0");
  await reader.next("adopt work:2.0");
  await reader.next("adopt --auto on");
}

async function wakesThatFail(reader: Reader, docs) {
  const { curfew } = reader;
  await curfew.perform("hibernate", docs);
  curfew.git(`${curfew.work}/shop`, "worktree", "remove", "--force", docs.directory);
  reader.expectQuoted("does not exist", await reader.run(["wake", "docs"], { status: 1 }));
  curfew.git(`${curfew.work}/shop`, "worktree", "add", docs.directory, "docs");
  await reader.next("rescue docs --restore");
  await reader.next("wake docs");
  expect(fs.readFileSync(`${docs.directory}/draft.txt`, "utf8")).toBe("draft");

  const schema = await curfew.claude("schema");
  await curfew.tell(schema, "Add an index");
  await curfew.perform("hibernate", schema);
  fs.rmSync(`${curfew.root}/.claude/projects`, { recursive: true });
  reader.expectQuoted("is missing", await reader.run(["wake", "schema"], { status: 1 }));
  await reader.next("wake schema --fresh");

  const asking = sh(
    "printf '1. No\\n2. Yes\\nTrust this folder? '; read choice; echo chose $choice; sleep 180",
  );
  const checkout = await curfew.spawn("checkout", asking);
  await until(async () => (await curfew.agent(checkout)).question);
  expect(await reader.next("answer")).toContain("Trust this folder?");
  await reader.next("answer");
  await curfew.untilPrinted(checkout, "chose 2");

  await curfew.perform("pause", await curfew.spawn("importer", SLEEPER), { stop: true });
  reader.expectQuoted("Unpause it", await reader.run(["wake", "importer"], { status: 1 }));
  await reader.next("set importer --budget");
  await reader.next("unpause importer");
}

async function serverThatIsDown(reader: Reader, docs) {
  await reader.curfew.stop();
  reader.expectQuoted("nothing listens", await reader.run(["ls"], { status: 1 }));
  expect(await reader.next("ls --offline")).toContain("docs");
  await reader.next("pause-all --offline");
  await startInProcess(reader.curfew);
  await reader.untilPhase(docs, "paused");
  await reader.next("unpause-all");
  await reader.untilPhase(docs, "running");
  expect(await reader.next("open", { flags: ["--no-browser"] })).toContain("/sign-in/link");
}

test("the remedies for when something goes wrong work as written", async () => {
  const reader = new Reader("docs/troubleshooting.md");
  await startInProcess(reader.curfew);
  await reader.next("doctor");
  await killsThatWait(reader);
  const docs = await spawnInWorkTree(reader.curfew, "docs");
  await agentsThatAreNotFound(reader);
  await wakesThatFail(reader, docs);
  await serverThatIsDown(reader, docs);
  expect(reader.left).toEqual([]);
});
