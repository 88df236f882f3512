import { inArray } from "drizzle-orm";
import { z } from "zod";
import type { Transaction } from "@/db/database";
import { type AgentRow, agents } from "@/db/schema";
import { KINDS } from "@/db/types";
import { requireNoWeakerRules } from "@/lib/lifecycle/requests/weaker-rules";
import { deleteLaunch, saveLaunch } from "@/lib/lifecycle/runs/launch-file";
import { authorize } from "@/lib/model/authorize";
import { isLive } from "@/lib/model/phases";
import type { AgentPage } from "@/lib/model/shapes/agents";
import type { Adoptable } from "@/lib/model/shapes/backends";
import { requireDiskSpace } from "@/lib/runtime/disk";
import { ownerCall } from "@/lib/runtime/replicas/owner-call";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { write } from "@/lib/runtime/write";
import { agentAt, findAgentById, getAgent, requireFreeName, updateAgent } from "@/lib/store/agents";
import { appendEvent } from "@/lib/store/log/append";
import { freeNameFor } from "@/lib/store/names";
import { holdingOperation } from "@/lib/store/operations";
import { inheritOwner } from "@/lib/store/owner";
import { CurfewError } from "@/lib/util/errors";
import { newId, sha256 } from "@/lib/util/ids";
import { label, parseInput, plainText, reasonText } from "@/lib/util/parse";
import { findAdoptable } from "./adoptable";
import { rowForForgotten } from "./forgotten";
import { viewAgents } from "./view";

export const adoptSchema = z
  .object({
    /** Names or ids from the list of what can be adopted. */
    sessions: z.array(plainText(1000)).max(1000).default([]),
    /** Everything that runs a recognised agent CLI. */
    all: z.boolean().default(false),
    name: label.optional(),
    workspace: label.optional(),
    kind: z.enum(KINDS).optional(),
    issue: label.optional(),
    reason: reasonText,
  })
  .refine(({ sessions, all }) => all || sessions.length > 0, "Name at least one session, or adopt all")
  .refine(
    ({ name, sessions, all }) => !name || (sessions.length === 1 && !all),
    "A name can be given to one session only",
  );

interface AdoptInput extends z.output<typeof adoptSchema> {
  /** Nobody asked for it: `adopt.auto` is on. */
  byItself?: boolean;
}

function pick(adoptable: Adoptable[], session: string): Adoptable {
  const exact = adoptable.filter(({ id, name }) => id === session || name === session);
  const matches = exact.length > 0 ? exact : adoptable.filter(({ agentName }) => agentName === session);
  if (matches[0] && matches.length === 1) return matches[0];
  if (matches.length === 0) {
    throw new CurfewError(
      "NOT_FOUND",
      `There is no session "${session}" to adopt. It may have closed, or be adopted already.`,
      "Run `curfew adopt` to see what can be adopted.",
    );
  }
  const choices = matches.map(({ id, place }) => `${id} (${place})`).join(", ");
  throw new CurfewError(
    "INVALID_ARGUMENT",
    `Several sessions are named "${session}".`,
    `Give one of these ids: ${choices}.`,
  );
}

/** Their backend ends children with their parent, so they are adopted together and previews can list them. */
function withDescendants(named: Adoptable[], adoptable: Adoptable[]): Adoptable[] {
  const chosen = new Set(named);
  for (const { backend, origin } of chosen)
    for (const other of adoptable)
      if (origin && other.backend === backend && other.parentOrigin === origin) chosen.add(other);
  return [...chosen];
}

async function linkParents(tx: Transaction, adoptable: Adoptable[], taken: Adopted[]): Promise<void> {
  for (const { agent, parentId } of taken) {
    const { id, backend, origin } = agent;
    const parentOrigin =
      origin && adoptable.find((found) => found.backend === backend && found.origin === origin)?.parentOrigin;
    const parent = parentId
      ? await findAgentById(tx, parentId)
      : parentOrigin && (await agentAt(tx, backend, parentOrigin));
    if (!parent) continue;
    await updateAgent(tx, id, { parentId: parent.id });
    // What an agent started is its owner's, whoever adopts it. A forgotten agent keeps the owner that it had.
    if (!parentId)
      await inheritOwner(
        tx,
        parent,
        id,
        taken.map((one) => one.agent.id),
      );
  }
}

interface Adopted {
  agent: typeof agents.$inferInsert & Pick<AgentRow, "workspace" | "demo" | "handle" | "machine">;
  place: string;
  /** Set only for an agent that the database had forgotten. */
  parentId?: string | null;
}

/** A name that a person typed must be free. One that Curfew finds is made unique when it is stored. */
function namingOf(found: Adoptable, input: AdoptInput): Pick<AgentRow, "name" | "foundName"> {
  const isTyped = input.sessions.includes(found.name);
  if (input.name || isTyped) return { name: input.name ?? found.name, foundName: null };
  const name = input.byItself ? found.foundName?.name : found.agentName;
  if (name && found.foundName) return { name, foundName: found.foundName };
  const isAskedFor = input.all || input.sessions.includes(found.id);
  return { name: found.name, foundName: isAskedFor ? null : { source: "terminal", name: found.name } };
}

export const adoptOne = ownerCall(
  "take",
  async ({ runtime, actor }, found: Adoptable, input: AdoptInput): Promise<Adopted> => {
    const { foundName, ...naming } = namingOf(found, input);
    const { name } = parseInput(z.object({ name: label }), naming);
    if (found.obstacle)
      throw new CurfewError(
        "UNAVAILABLE",
        `${name} cannot be adopted yet. ${found.obstacle}`,
        "Try again in a moment.",
      );
    const {
      workspace = found.workspace ?? "default",
      kind = found.kind ?? "developer",
      issue = found.issue,
    } = input;
    const record = runtime.forgotten.get(found.id);
    if (record) {
      const row = await rowForForgotten(runtime, record, actor);
      return {
        agent: { ...row, name, workspace, kind, issue },
        place: found.place,
        parentId: record.parentId,
      };
    }
    if (!foundName) await requireFreeName(runtime.db, { name, workspace, kind });
    const [id, runId, now] = [newId("ag"), newId("run"), new Date()];
    const { handle, launch, obstacle } = await runtime.backends
      .driver(found.backend)
      .adopt({ agentId: id, runId, handle: null }, found.id);
    saveLaunch(runtime.home, id, launch);
    const { backend, harness, directory, command, place } = found;
    const run = {
      phase: "running",
      runId,
      handle,
      wakeObstacle: obstacle,
      runStartedAt: now,
      createdAt: now,
    } as const;
    return {
      agent: {
        id,
        name,
        foundName,
        workspace,
        kind,
        issue,
        backend,
        harness,
        directory,
        command,
        machine: found.machine,
        origin: found.origin,
        tool: found.tool,
        protected: found.protected,
        conversation: found.conversationId
          ? { id: found.conversationId, file: null, hasMessages: true }
          : null,
        owner: actor.type === "person" ? { id: actor.id, name: actor.name } : null,
        adopted: true,
        joinedByItself: input.byItself ?? false,
        demo: false,
        ...run,
      },
      place,
    };
  },
);

/** Undoes `adoptOne`. */
export const undoAdoption = ownerCall("let go", async ({ runtime }, { agent }: Adopted) => {
  if (runtime.forgotten.has(agent.runId)) return;
  deleteLaunch(runtime.home, agent.id);
  await runtime.backends
    .driver(agent.backend)
    .release({ agentId: agent.id, runId: agent.runId, handle: agent.handle });
});

/** A restored database may know a forgotten agent by an earlier run. */
async function storeAdopted(tx: Transaction, agent: Adopted["agent"]): Promise<void> {
  const earlier = await findAgentById(tx, agent.id);
  if (earlier && (isLive(earlier) || (await holdingOperation(tx, agent.id))))
    throw new CurfewError(
      "CONFLICT",
      `${earlier.name} is running or being acted on.`,
      "Try again in a moment.",
    );
  // Marked as ended first, so that it does not conflict with its own name.
  if (earlier) await updateAgent(tx, agent.id, { endedAt: new Date() });
  if (agent.foundName) agent.name = await freeNameFor(tx, agent, agent.name);
  await requireFreeName(tx, agent);
  if (earlier) await updateAgent(tx, agent.id, { ...agent, createdAt: earlier.createdAt });
  else await tx.insert(agents).values(agent);
}

/** Adopts all of `named`, or none. The caller is inside `whileAdopting`. */
export async function adoptFound(
  ctx: Context,
  named: Adoptable[],
  adoptable: Adoptable[],
  input: AdoptInput,
): Promise<AgentRow[]> {
  const { runtime } = ctx;
  const chosen = withDescendants(named, adoptable);
  const taken: Adopted[] = [];
  try {
    for (const found of chosen)
      taken.push(
        await adoptOne.at(ctx, found, found, taken.length > 0 ? { ...input, name: undefined } : input),
      );
    return await write(runtime, async (tx) => {
      for (const { agent, place } of taken) {
        await storeAdopted(tx, agent);
        await appendEvent(tx, ctx, {
          type: "agent.adopted",
          agent,
          reason: input.reason,
          summary: `${input.byItself ? "Joined by itself," : "Adopted"} from ${place}.`,
          data: {
            backend: agent.backend,
            harness: agent.harness,
            commandHash: sha256(JSON.stringify(agent.command)),
          },
        });
      }
      await linkParents(tx, adoptable, taken);
      const ids = taken.map(({ agent }) => agent.id);
      for (const [index, id] of ids.entries())
        await requireNoWeakerRules(tx, ctx, await getAgent(tx, id), chosen[index]?.workspace ?? "default");
      return tx.select().from(agents).where(inArray(agents.id, ids)).orderBy(agents.seq);
    });
  } catch (error) {
    for (const one of taken) await undoAdoption.at(ctx, one.agent, one);
    throw error;
  }
}

/** One adoption at a time, or two could each take the same pane. */
export async function whileAdopting(runtime: Runtime, adopt: () => Promise<AgentRow[]>): Promise<AgentRow[]> {
  const adopted = await runtime.supervisor.mutex.runExclusive("adoption", adopt);
  for (const agent of adopted) runtime.supervisor.observeSoon(agent);
  if (adopted.length > 0) runtime.changes.publish("adoptable");
  return adopted;
}

/** Takes over agents that Curfew did not start: all that are asked for, or none. */
export async function adoptAgents(ctx: Context, rawInput: unknown): Promise<AgentPage> {
  authorize(ctx, "adopt agents");
  const input = parseInput(adoptSchema, rawInput);
  requireDiskSpace(ctx.runtime);
  const adopted = await whileAdopting(ctx.runtime, async () => {
    const adoptable = await findAdoptable(ctx.runtime);
    const named = input.sessions.map((session) => pick(adoptable, session));
    const recognised = adoptable.filter((found) => input.all && found.recognised && !found.isDismissed);
    return adoptFound(ctx, [...named, ...recognised], adoptable, input);
  });
  return { agents: await viewAgents(ctx.runtime, adopted), next: null };
}
