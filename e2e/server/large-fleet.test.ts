import fs from "node:fs";
import pLimit from "p-limit";
import { afterEach, expect, test } from "vitest";
import { GLANCE_MS } from "../../lib/supervisor/pace";
import { Curfew } from "../support/curfew";
import { until } from "../support/processes";

let curfew: Curfew;
afterEach(() => curfew.close());

/** What an open dashboard does: it holds the stream, and reads the fleet again at each change. */
async function openTab(signal: AbortSignal) {
  const stream = await fetch(`${curfew.url}/api/v1/events`, {
    headers: { authorization: `Bearer ${curfew.token}` },
    signal,
  });
  const read = () => Promise.all(["/agents?limit=1000", "/adoptable"].map((path) => curfew.api(path)));
  await read();
  stream.body.pipeTo(new WritableStream({ write: read })).catch(() => {});
}

test("with 500 agents and 8 tabs, a look is one tmux call, tabs add none, and an agent that prints is seen between looks at all", async () => {
  curfew = new Curfew();
  const calls = curfew.intercept(
    "tmux",
    `note() { echo "$(date +%s%3N) $*" >>${curfew.root}/calls; }; note "$*"; "$real" "$@"; status=$?; note end; exit $status`,
  );
  await curfew.start();
  const agents = await pLimit(50).map(Array(500).keys(), (n) => curfew.spawn(`agent-${n}`, ["sleep", "420"]));
  const lookedAt = async () => Date.parse((await curfew.api("/agents?limit=1")).agents[0].vitals.observedAt);
  const lookAfter = (time: number) =>
    until(async () => await lookedAt().then((at) => at > time && at), 90_000);
  const loggedCalls = () =>
    fs
      .readFileSync(`${curfew.root}/calls`, "utf8")
      .trim()
      .split("\n")
      .map((line) => ({ at: Number(line.split(" ")[0]), call: line.match(/list-panes|end$/)?.[0] ?? line }));
  const tabs = new AbortController();
  for (let tab = 0; tab < 8; tab++) await openTab(tabs.signal);

  // The calls between the ends of two looks, whenever this test happens to hear of them.
  fs.writeFileSync(calls, "");
  await until(
    async () => (await curfew.api("/agents?limit=1000")).agents.every(({ activity }) => activity === "idle"),
    90_000,
  );
  const start = await lookAfter(Date.now());
  const reads = Promise.all(Array.from({ length: 8 }, () => curfew.api("/agents?limit=1000")));
  const end = await lookAfter(start);
  await reads;
  const made = loggedCalls().flatMap(({ at, call }) => (at > start && at <= end ? call : []));
  expect(made.join(" ")).toMatch(
    new RegExp(`^(list-panes end ?){1,${Math.ceil((end - start) / GLANCE_MS) + 1}}$`),
  );

  await until(async () => {
    await curfew.type(agents[250], "x");
    const { activity, vitals } = await curfew.agent(agents[250]);
    return activity === "working" && Date.parse(vitals.observedAt) > (await lookedAt()) + GLANCE_MS / 2;
  }, 90_000);
  tabs.abort();
}, 420_000);
