import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pidsIn, until } from "../support/processes";
import { SLEEPER } from "../support/programs";
import { CurfewWithClaude } from "../support/stand-in";
import { prompt, recordingAgent, response } from "../support/transcripts";

const curfew = new CurfewWithClaude();
const clients = [];
beforeAll(() => curfew.start());
afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await curfew.close();
});

const TRANSPORTS = {
  stdio: (token) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [curfew.bin, "mcp"],
      cwd: curfew.work,
      env: { ...curfew.env, ...(token && { CURFEW_TOKEN: token }) },
    }),
  http: (token) =>
    new StreamableHTTPClientTransport(new URL(`${curfew.url}/api/mcp`), {
      requestInit: { headers: { authorization: `Bearer ${token ?? curfew.token}` } },
    }),
};

async function connect(transport: string, token?: string) {
  const client = new Client({ name: "test", version: "1" });
  clients.push(client);
  await client.connect(TRANSPORTS[transport](token));
  async function call(name: string, args = {}) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    expect(content).toEqual([{ type: "text", text: expect.any(String) }]);
    return { ...JSON.parse(content[0].text), ...(isError && { isError }) };
  }
  return {
    client,
    call,
    spawn: async (name: string, cwd = curfew.directory()) => ({
      cwd,
      ...(await call("spawn_agent", { name, command: SLEEPER, cwd })).agent,
    }),
  };
}

describe.each(Object.keys(TRANSPORTS))("over %s", (transport) => {
  test("the tools are annotated truthfully, and kill_agent takes only an id", async () => {
    const { tools } = await (await connect(transport)).client.listTools();
    const named = (hint: string) =>
      tools
        .filter(({ annotations }) => annotations[hint])
        .map(({ name }) => name)
        .sort();
    expect(named("readOnlyHint")).toEqual([
      "follow_operation",
      "inspect_agent",
      "list_agents",
      "read_agent",
      "wait_for_agent",
    ]);
    expect(named("destructiveHint")).toEqual([
      "hibernate_agent",
      "interrupt_agent",
      "kill_agent",
      "pause_agent",
      "spawn_agent",
      "tell_agent",
    ]);
    const { annotations, inputSchema } = tools.find(({ name }) => name === "kill_agent");
    expect([annotations.readOnlyHint, Object.keys(inputSchema.properties), inputSchema.required]).toEqual([
      false,
      ["agentId"],
      ["agentId"],
    ]);
  });

  test("a client runs every verb on what it spawned, and `killed` is true only for the call that caused the death", async () => {
    const { call, spawn } = await connect(transport);
    const { id: agentId, cwd } = await spawn(`own-${transport}`);
    expect((await call("list_agents")).agents.map(({ id }) => id)).toContain(agentId);
    const stranger = await curfew.person(`stranger-${transport}`, "operator");
    const mineOf = async (caller) => (await caller("list_agents", { mine: true })).agents;
    expect((await mineOf(call)).at(-1)).toMatchObject({
      id: agentId,
      owner: { id: (await curfew.api("/me")).actor.id },
    });
    expect(await mineOf((await connect(transport, stranger.token)).call)).toEqual([]);
    expect((await call("tell_agent", { agentId, message: "hello" })).messages).toHaveLength(1);
    for (const [verb, phase] of [
      ["pause", "paused"],
      ["unpause", "running"],
      ["hibernate", "hibernated"],
      ["wake", "running"],
    ]) {
      expect((await call(`${verb}_agent`, { agentId })).operations[0].status).toBe("succeeded");
      expect((await call("inspect_agent", { agentId })).agent.phase).toBe(phase);
    }
    const answers = await Promise.all([1, 2].map(() => call("kill_agent", { agentId })));
    expect(answers.sort((a, b) => a.killed - b.killed)).toEqual(
      [false, true].map((killed) => ({ agentId, killed, message: expect.any(String) })),
    );
    expect([pidsIn(cwd), (await call("kill_agent", { agentId })).killed]).toEqual([[], false]);
    expect((await curfew.events({ id: agentId })).at(-1)).toMatchObject({
      channel: "mcp",
      actor: { type: "agent" },
    });
    expect(await call("kill_agent", { agentId: "ag_unknown" })).toEqual({
      isError: true,
      agentId: "ag_unknown",
      killed: false,
      error: expect.objectContaining({ code: "NOT_FOUND" }),
    });
  });
});

test("even with an admin's token, killing a stranger waits for a person, and the call gives up after its time", async () => {
  const { call } = await connect("stdio");
  const stranger = await curfew.spawn("stranger", SLEEPER);
  const { killed, status, operationId } = await call("kill_agent", { agentId: stranger.id });
  expect([killed, status, pidsIn(stranger.directory).length]).toEqual([false, "awaiting-approval", 1]);
  const following = call("follow_operation", { operationId });
  await curfew.cli("approve", (await curfew.agent(stranger)).request.id);
  expect([(await following).operation.status, pidsIn(stranger.directory)]).toEqual(["succeeded", []]);
});

test("uncommitted work blocks kill_agent, which says so", async () => {
  const { call, spawn } = await connect("http");
  const { id: agentId } = await spawn("dirty", curfew.repository({ dirty: true }));
  expect(await call("kill_agent", { agentId })).toMatchObject({
    killed: false,
    status: "blocked",
    message: expect.stringContaining("uncommitted"),
  });
});

test("a client is held to its token's role, an agent's token is that agent, and no token gets nothing", async () => {
  const self = await curfew.caller("self");
  const viewer = await connect("http", (await curfew.person("vera", "viewer")).token);
  const operator = await connect("http", (await curfew.person("omar", "operator")).token);
  expect((await viewer.call("kill_agent", { agentId: self.id })).error.code).toBe("PERMISSION_DENIED");
  expect((await operator.call("spawn_agent", { name: "free", command: SLEEPER })).error.code).toBe(
    "PERMISSION_DENIED",
  );
  expect((await fetch(`${curfew.url}/api/mcp`, { method: "POST", body: "{}" })).status).toBe(401);

  const own = await connect("http", self.token);
  expect((await own.spawn("child")).parentId).toBe(self.id);
  expect(await own.call("kill_agent", { agentId: self.id })).toMatchObject({
    killed: false,
    status: "running",
  });
  await until(() => pidsIn(self.directory).length === 0);
});

test("a parent collects its child's answer, also after the child has ended, and a neighbour cannot", async () => {
  const [parent, neighbour] = [await curfew.caller("asker"), await curfew.caller("neighbour")];
  const child = await recordingAgent(curfew, "answerer", { parent: parent.id });
  const agentId = child.id;
  child.write(prompt("Count the callers"), response("There are four."));
  await until(async () => (await curfew.agent(child)).task);
  const [own, other] = [await connect("http", parent.token), await connect("http", neighbour.token)];
  expect(await own.call("wait_for_agent", { agentId })).toMatchObject({
    isMet: true,
    reply: "There are four.",
  });
  expect(await own.call("wait_for_agent", { agentId, for: "ended", waitSeconds: 0 })).toMatchObject({
    isMet: false,
    reply: null,
  });
  await curfew.perform("force-kill", child);
  expect((await own.call("read_agent", { agentId })).conversation).toMatch(
    /Count the callers.*There are four/s,
  );
  expect((await other.call("read_agent", { agentId })).error.code).toBe("PERMISSION_DENIED");
  expect(await other.call("wait_for_agent", { agentId, for: "ended" })).toMatchObject({
    isMet: true,
    reply: null,
  });
});
