import { until } from "./processes";
import { sh } from "./programs";

const RESPAWNER = `for i in $(seq 3000); do kill -0 "$(cat "$2.pid" 2>/dev/null)" 2>/dev/null || { setsid sh respawn.sh "$2" "$1" & echo $! >"$2.pid"; }; sleep 0.05; done`;

/** The ways that agents outlive a plain kill: a script, and how many processes show that it is set up. */
export const HARD_CASES = {
  plain: ["exec sleep 180", 1],
  "ignores TERM and HUP": ["trap '' TERM HUP; exec sleep 180", 1],
  "has a nohup child": ["nohup sleep 180 >/dev/null 2>&1 & exec sleep 180", 2],
  "has a setsid child": ["setsid sleep 180 & exec sleep 180", 2],
  "has a double-forked daemon": [
    "(setsid sh -c 'sleep 180 &' &) >/dev/null 2>&1 </dev/null; exec sleep 180",
    2,
  ],
  "has a daemon that cleared its environment": [
    "(env -i setsid sh -c 'sleep 180 &' &) >/dev/null 2>&1 </dev/null; exec sleep 180",
    2,
  ],
  "has two processes that restart each other": [
    `cat >respawn.sh <<'END'\ntrap '' TERM HUP; ${RESPAWNER}\nEND\nsetsid sh respawn.sh a b & echo $! >a.pid; exec sleep 180`,
    3,
  ],
  "has a stopped child": ["sleep 180 & kill -STOP $!; exec sleep 180", 2],
  "forks on TERM": ["trap 'setsid sleep 180 & exit' TERM; sleep 180 & wait", 2],
  "has a tree of 30": [
    "for a in 1 2 3 4 5; do (for b in 1 2 3 4 5; do setsid sleep 180 & done; wait) & done; wait",
    31,
  ],
} as const;

export async function startHardCase(name: string, start, pidsOf) {
  const [script, count] = HARD_CASES[name];
  const agent = await start(sh(script));
  await until(() => pidsOf(agent.directory).length >= count);
  return agent;
}
