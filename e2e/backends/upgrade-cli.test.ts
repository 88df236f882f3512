// The command line of version 0.1.0 against this server. What is right is what it gets from its own.
import fs from "node:fs";
import path from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { BIN, Curfew } from "../support/curfew";
import { firstReleaseBin } from "../support/first-release";
import { sh } from "../support/programs";
import { ROOT } from "../support/sandbox";
import { OBEYING } from "./first-release-home";

let oldBin: string;
beforeAll(async () => {
  oldBin = await firstReleaseBin();
});

async function withOldCli(serverBin: string) {
  const curfew = new Curfew({ template: false });
  onTestFinished(() => curfew.close());
  curfew.bin = serverBin;
  await curfew.start();
  return Object.assign(curfew, { bin: oldBin });
}

/** Every command that calls a server. `run` splits its line at spaces. */
async function useEveryCommand(curfew: Curfew, run: (line: string, token?: string) => Promise<void>) {
  const newest = async (list: string) => (await curfew.api(`/${list}`))[list][0].id;
  const dirty = await curfew.spawn("dirty", sh(OBEYING), { cwd: curfew.repository({ dirty: true }) });
  await curfew.session("mine", sh(OBEYING));
  await curfew.api("/templates", { name: "sleeper", command: "sleep 600", directory: curfew.directory() });
  await curfew.untilPrinted(dirty, "ready");
  const runAll = async (...lines: string[]) => {
    for (const line of lines) await run(line);
  };

  await runAll("open --no-browser", "doctor", "templates", "adopt", "adopt mine --issue A-1");
  await runAll("spawn top --template sleeper", "spawn below --parent top --backend process -- sleep 600");
  await runAll("tell mine true", "report --agent top --task testing --activity idle", "ls", "status top");
  await runAll("attach below", "status nobody", "kill top --dry-run", "pause top", "unpause top");
  await runAll("hibernate A-1 --yes", "wake mine", "pause mine --stop --yes", "unpause mine");
  await runAll("pause-all --dry-run", "pause-all", "unpause-all", "kill dirty --yes");
  await runAll(`operations cancel ${await newest("operations")}`, "kill dirty --yes");
  const blocked = await newest("operations");
  await run(`operations continue ${blocked} --yes`);
  await runAll(`operations show ${blocked}`, "rescue dirty", "rescue dirty --patch");
  await runAll("rescue dirty --branch saved", "rescue dirty --restart --name again");

  await runAll(
    "users add omar --role viewer",
    "users set omar --role operator",
    "users invite omar",
    "users",
  );
  await runAll("tokens create --user omar --expires 1d", "tokens");
  const { token } = await curfew.api("/tokens", { user: "omar", label: "asks" });
  for (const decision of ["reject", "requests cancel", "approve"]) {
    await run("kill top --yes --no-wait --reason done", token);
    const request = await newest("requests");
    await runAll(`requests ${request}`, `${decision} ${request}`);
  }
  await curfew.untilOperation({ id: await newest("operations") });
  const { tokens } = await curfew.api("/tokens");
  await runAll("requests --all", `tokens revoke ${tokens.find(({ label }) => label === "asks").id}`);

  await runAll(
    "users remove omar",
    "kill mine --force --yes --reason done",
    "stop-all --dry-run",
    "stop-all --force --yes --reason done",
  );
  await runAll("ls --all", "log", "log --view decisions", "log export --format csv", "log verify");
  await runAll("log purge --agent dirty --yes", "backup backup.jsonl.gz");
}

async function outputsOf(serverBin: string, flags: string[]) {
  const curfew = await withOldCli(serverBin);
  const outputs = [];
  await useEveryCommand(curfew, async (line, token = "") => {
    const words = line.split(" ");
    const args = words.toSpliced(words.includes("--") ? words.indexOf("--") : words.length, 0, ...flags);
    outputs.push({ line, ...(await curfew.run(args, { env: { CURFEW_TOKEN: token } })) });
  });
  return outputs;
}

/** The path of each value in a JSON answer. The items of a list share theirs. */
function fieldsOf(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (typeof value !== "object" || value === null) return [path];
  return [path, ...Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, `${path}.${key}`))];
}

function lostFields(own: string, ours: string) {
  if (!own.startsWith("{")) return [];
  const kept = new Set(fieldsOf(JSON.parse(ours)));
  return [...new Set(fieldsOf(JSON.parse(own)))].filter((field) => !kept.has(field));
}

test("every command ends as it does against its own server, and its JSON lacks no field", async () => {
  const [own, json, text] = await Promise.all([
    outputsOf(oldBin, ["--json"]),
    outputsOf(BIN, ["--json"]),
    outputsOf(BIN, []),
  ]);
  expect(own.filter(({ status }) => status === 1).map(({ line }) => line)).toEqual(["status nobody"]);
  for (const [n, { line, status, stdout }] of own.entries()) {
    expect.soft(json[n].status, `${line}: ${json[n].stdout}`).toBe(status);
    expect.soft(lostFields(stdout, json[n].stdout), line).toEqual([]);
    expect.soft(text[n].stdout + text[n].stderr, line).not.toMatch(/undefined|NaN|\[object |TypeError/);
  }
}, 600_000);

async function useEveryTool(serverBin: string) {
  const curfew = await withOldCli(serverBin);
  const client = new Client({ name: "test", version: "1" });
  const { root: cwd, env } = curfew;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [oldBin, "mcp"], cwd, env }),
  );
  const answers = {};
  async function call(name: string, args = {}) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    expect(isError, content[0].text).toBeFalsy();
    answers[name] = content[0].text;
    return JSON.parse(content[0].text);
  }
  try {
    const { agent } = await call("spawn_agent", {
      name: "one",
      command: sh(OBEYING),
      cwd: curfew.directory(),
    });
    const agentId = agent.id;
    await curfew.untilPrinted(agent, "ready");
    await call("list_agents");
    await call("tell_agent", { agentId, message: "true" });
    for (const verb of ["inspect", "pause", "unpause", "hibernate", "wake"])
      await call(`${verb}_agent`, { agentId });
    await call("follow_operation", { operationId: (await curfew.api("/operations")).operations[0].id });
    expect(await call("kill_agent", { agentId })).toMatchObject({ killed: true });
    expect((await client.listTools()).tools.map(({ name }) => name).sort()).toEqual(
      Object.keys(answers).sort(),
    );
    return answers;
  } finally {
    await client.close();
  }
}

test("every tool of its MCP server works, and its answer lacks no field", async () => {
  const [own, ours] = await Promise.all([useEveryTool(oldBin), useEveryTool(BIN)]);
  for (const tool of Object.keys(own)) expect.soft(lostFields(own[tool], ours[tool]), tool).toEqual([]);
});

test("in a clone that is pulled and not yet built, `curfew` works, and `npm start` leaves the running server's files", async () => {
  const curfew = new Curfew({ template: false });
  onTestFinished(() => curfew.close());
  const clone = curfew.directory();
  fs.cpSync(path.resolve(oldBin, "../.."), clone, { recursive: true });
  fs.symlinkSync(`${ROOT}/node_modules`, `${clone}/node_modules`);
  curfew.bin = `${clone}/bin/curfew.js`;
  await curfew.start();
  const agent = await curfew.spawn("worker", sh(OBEYING));
  await curfew.untilPrinted(agent, "ready");

  for (const pulled of ["bin", "scripts"])
    fs.cpSync(`${ROOT}/${pulled}`, `${clone}/${pulled}`, { recursive: true });
  await curfew.api("/messages", { target: agent.id, text: "curfew report --task pulled; echo status $?." });
  await expect.poll(() => curfew.screen(agent)).toMatch(/status \d+/);
  expect((await curfew.agent(agent)).task, await curfew.screen(agent)).toBe("pulled");

  curfew.bin = `${clone}/scripts/start.js`;
  expect(await curfew.run(["--no-browser"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("already running"),
  });
});
