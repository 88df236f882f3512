import { appendEvent } from "../../lib/store/log/append";

const PEOPLE = ["ada", "bo", "chen", "dana", "emre", "fay", "Ødegård"];
const TASKS = [
  "fix-auth",
  "migrate-billing",
  "flaky-tests",
  "upgrade-deps",
  "search-ranking",
  "ドキュメント",
];
const REASONS = [
  "wrong branch",
  "looping on one test",
  "its issue is closed",
  "ΟΔΟΣ blocked",
  "100% of a core",
  null,
];
const STEPS = [
  "Verify work: Nothing is uncommitted.",
  "Terminate: 3 processes seen to be gone.",
  "Clean up and verify: Took a rescue snapshot.",
];

export const EVENTS_PER_LIFE = 10;

export const madeUpAgent = (n: number) => ({
  id: `ag_${n.toString(16).padStart(16, "0")}`,
  name: `${TASKS[n % TASKS.length]}-${n}`,
  workspace: n % 97 === 0 ? "research" : ["default", "web", "payments"][n % 3],
  demo: false,
});

export const madeUpRequestId = (n: number) => `req_${n.toString(16).padStart(16, "0")}`;

/** The events of the nth agent, from its spawn to the end of a verb. `gone` did nothing after the first hundred. */
function appendLife(tx, n: number) {
  const agent = madeUpAgent(n);
  const person = (name: string) => ({ type: "person", id: `user_${name}`, name });
  const origin = {
    actor: person(n < 100 && n % 2 ? "gone" : PEOPLE[n % PEOPLE.length]),
    channel: ["web", "cli", "mcp", "api", "web"][n % 5],
  };
  const verb = ["kill", "force-kill", "hibernate", "kill"][n % 4];
  const outcome = verb === "kill" && n % 44 === 0 ? "failed" : "succeeded";
  const requestId = madeUpRequestId(n);
  const common = {
    agent,
    verb,
    operationId: `op_${n}`,
    reason: n === 7 ? "a needle" : REASONS[n % 11],
    data: { requestId },
  };
  const processes = [1, 2, 3].map((k) => ({
    pid: 4 * n + k,
    name: "node",
    signal: "SIGTERM",
    memoryBytes: 1e8,
  }));
  const life = [
    { agent, type: "agent.spawned", summary: `Spawned in /srv/work/${agent.name}.` },
    { agent, type: "agent.started", summary: "Started on tmux." },
    {
      ...common,
      type: "operation.requested",
      summary: `${origin.actor.name} asked to ${verb} ${agent.name}.`,
    },
    {
      verb,
      type: "request.approved",
      summary: "Approved.",
      data: { requestId, agents: [agent.id, agent.name], workspaces: [agent.workspace] },
    },
    { ...common, type: "operation.approved", summary: "Approved by ada." },
    ...STEPS.map((summary) => ({ ...common, type: "step.succeeded", summary })),
    {
      ...common,
      type: verb === "hibernate" ? "agent.hibernated" : "agent.terminated",
      summary: "It is stopped.",
    },
    {
      ...common,
      type: `operation.${outcome}`,
      outcome,
      summary: `Ended 3 processes and freed ${n % 900} MB. Nothing is left running.`,
      data: {
        requestId,
        requestedBy: { actor: person(PEOPLE[n % 2]) },
        approval: [
          { kind: "review", by: person("bo"), reviewers: [person(`reviewer-${n % 50}`), person("bo")] },
          { kind: "override", by: person(`admin-${n % 50}`), reason: `incident ${n}` },
          null,
        ][n % 3],
        receipt: { processes, survivors: [] },
      },
    },
  ];
  return Promise.all(life.map((event) => appendEvent(tx, origin, event)));
}

export async function appendLives({ write }, from: number, to: number) {
  for (let first = from; first < to; first += 200)
    await write((tx) =>
      Promise.all(Array.from({ length: Math.min(200, to - first) }, (_, k) => appendLife(tx, first + k))),
    );
}
