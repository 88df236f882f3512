import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { AgentRow } from "@/db/schema";
import { requireTerminal } from "@/lib/backends/drivers/capability-checks";
import { isEndingKey } from "@/lib/backends/harnesses/ending-input";
import { betweenKeys, mayKillWithoutApproval, wouldEnd } from "@/lib/lifecycle/requests/ending-input";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { viewTerminal } from "@/lib/lifecycle/runs/terminal";
import { authorize } from "@/lib/model/authorize";
import { agentCall } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { getAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { CurfewError } from "@/lib/util/errors";
import { plural } from "@/lib/util/format";
import { ANSWER_KEYS, isCharacter, isKey, MAX_KEYS_AT_ONCE } from "@/lib/util/keys";
import { parseInput } from "@/lib/util/parse";

export const pressSchema = z.object({
  agentId: z.string(),
  key: z.enum(ANSWER_KEYS).optional(),
  keys: z
    .array(z.string().refine(isKey, "Give one character, or a key's name such as Enter, BSpace or C-c"))
    .min(1)
    .max(MAX_KEYS_AT_ONCE)
    .optional()
    .describe("In place of `key`: characters and named keys, in order."),
});

const REDRAW_MS = 400;

async function requireHarmless(
  { runtime }: Context,
  agent: AgentRow,
  key: string,
  before?: string,
): Promise<void> {
  // The key before this one may have moved the selection, opened a menu, or finished a command.
  if (before === undefined || !isCharacter(before) || !isCharacter(key)) await sleep(REDRAW_MS);
  const view = await viewTerminal(runtime, agent);
  const harness = runtime.vitals.cliOf(agent) ?? runtime.harnesses.of(agent);
  if (isEndingKey(harness, { ...view, hasMenu: view.state === "menu" }, key))
    throw wouldEnd(agent, `Pressing ${key} now`);
}

/** What is typed may be a password, so characters are only counted. */
function describeTyped(keys: string[]): string {
  const named = keys.filter((key) => !isCharacter(key));
  const typed = keys.length > named.length && plural(keys.length - named.length, "character");
  if (!typed) return `Pressed ${named.join(", ")}`;
  return `Typed ${typed}${named.length > 0 ? ` and pressed ${named.join(", ")}` : ""}`;
}

function pressEach(
  ctx: Context,
  agent: AgentRow,
  keys: string[],
  describe: (pressed: string[]) => string,
): Promise<void> {
  const { runtime } = ctx;
  return betweenKeys(runtime, agent, async () => {
    const mayEnd = await mayKillWithoutApproval(ctx, agent);
    const pressed: string[] = [];
    try {
      for (const key of keys) {
        if (!mayEnd) await requireHarmless(ctx, agent, key, pressed.at(-1));
        await requireTerminal(driverOf(runtime, agent)).pressKey(runOf(agent), key);
        pressed.push(key);
      }
    } finally {
      const summary = `${describe(pressed)} in its terminal.`;
      if (pressed.length > 0)
        await write(runtime, (tx) => appendEvent(tx, ctx, { type: "key.pressed", agent, summary }));
    }
  });
}

export const press = agentCall("press", (ctx, agent, key: string) =>
  pressEach(ctx, agent, [key], () => `Pressed ${key}`),
);

export const typeKeys = agentCall("type", (ctx, agent, keys: string[]) =>
  pressEach(ctx, agent, keys, describeTyped),
);

/** Presses keys for a person. */
export async function pressKey(ctx: Context, input: unknown): Promise<void> {
  authorize(ctx, "type into terminals");
  const { agentId, key, keys } = parseInput(pressSchema, input);
  if (!key === !keys)
    throw new CurfewError("INVALID_ARGUMENT", "It takes either `key` or `keys`.", "Give one of the two.");
  const agent = await getAgent(ctx.runtime.db, agentId);
  if (agent.phase !== "running")
    throw new CurfewError("FAILED_PRECONDITION", `${agent.name} is ${agent.phase}.`, "Bring it back first.");
  await (key ? press.for(ctx, agent, key) : typeKeys.for(ctx, agent, keys ?? []));
}
