// A home in use, as version 0.1.0 leaves it.
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import type { Curfew } from "../support/curfew";
import { until } from "../support/processes";
import { sh } from "../support/programs";
import { signInForms } from "../support/sign-in";
import { say, setUpCli, startModel } from "./agent-clis";

/** Only the marks that 0.1.0 gave its agent can show whose this is. */
const DAEMON = "(env -i setsid sh -c 'sleep 600 &' &) >/dev/null 2>&1 </dev/null";

/** It runs whatever it is told. Without a prompt, it could not be told anything under a user's shell. */
export const OBEYING = `echo ready; exec timeout --foreground 600 sh -c 'while printf "> " && read -r line; do eval "$line"; done'`;

/** The verb that 0.1.0 last applied to an agent. */
export type Left = "running" | "pause" | "hibernate";

export async function succeed(curfew: Curfew, verb: string, agent, options = {}) {
  const { status, steps } = await curfew.perform(verb, agent, options);
  expect(status, `${verb} ${agent.name}: ${JSON.stringify(steps)}`).toBe("succeeded");
}

async function startPrograms(curfew: Curfew, left: Left) {
  const spawn = (backend: string, script: string) =>
    curfew.spawn(`${backend}-${left}`, sh(`${DAEMON}; ${script}`), { backend });
  await curfew.session(`adopted-${left}`, sh(`setsid sleep 600 & ${OBEYING}`));
  const agents = [
    await spawn("tmux", OBEYING),
    await spawn("process", "echo ready; exec sleep 600"),
    await curfew.adopt(`adopted-${left}`),
  ];
  for (const agent of agents) await curfew.untilPrinted(agent, "ready");
  return agents.map((agent) => ({ ...agent, left }));
}

async function startCli(curfew: Curfew, modelUrl: string, { cli, left, isAdopted = false }) {
  const name = `${cli}-${left}`;
  const cwd = curfew.repository();
  const env = setUpCli(cli, curfew.directory(), modelUrl, cwd);
  if (isAdopted) {
    await curfew.session(name, ["env", ...Object.entries(env).map((pair) => pair.join("=")), cli], cwd);
    await until(async () =>
      (await curfew.api("/adoptable")).sessions.some((found) => found.name === name && found.harness === cli),
    );
  }
  const agent = isAdopted ? await curfew.adopt(name) : await curfew.spawn(name, [cli], { cwd, env });
  await say(curfew, agent, "one");
  return { ...agent, left };
}

async function addWebhook(curfew: Curfew) {
  const received = [];
  const receiver = http.createServer(async (request, response) => {
    received.push({ headers: request.headers, body: await text(request) });
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  curfew.onClose(() => receiver.close());
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  return { received, ...(await curfew.api("/webhooks", { url })) };
}

/** Fills the home through the server that runs on it. */
export async function fillHome(curfew: Curfew, clis: { cli: string; left: Left; isAdopted?: boolean }[]) {
  await curfew.session("unrelated", ["sleep", "600"]);
  const modelUrl = await startModel(curfew);
  const started = await Promise.all([
    ...clis.map((wanted) => startCli(curfew, modelUrl, wanted)),
    ...(["running", "pause", "hibernate"] as const).map((left) => startPrograms(curfew, left)),
  ]);
  const agents = started.flat();
  await Promise.all(agents.map((agent) => agent.left === "running" || succeed(curfew, agent.left, agent)));

  const parent = await curfew.caller("parent");
  const child = await curfew.spawn("child", sh(OBEYING), { parent: parent.id });
  const grandchild = await curfew.spawn("grandchild", ["sleep", "600"], {
    parent: child.id,
    backend: "process",
  });
  await succeed(curfew, "pause", grandchild);

  const dirty = await curfew.spawn("dirty", sh(OBEYING), { cwd: curfew.repository({ dirty: true }) });
  const blockedKill = await curfew.perform("kill", dirty);
  expect(blockedKill.status).toBe("blocked");

  const webhook = await addWebhook(curfew);
  await curfew.api("/templates", { name: "sleeper", command: "sleep 600", directory: curfew.directory() });
  const approver = await curfew.person("dana", "approver");
  const operator = await curfew.person("omar", "operator");
  const session = await signInForms(curfew).accept(approver.invitation);
  const { requestId, operations } = await operator.ask("kill", [parent]);
  expect(operations[0].status).toBe("awaiting-approval");

  const tree = [parent, child, grandchild];
  return { agents, tree, dirty, blockedKill, webhook, approver, operator, session, requestId };
}
