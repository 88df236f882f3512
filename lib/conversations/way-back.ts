import { and, eq, isNull, ne } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import type { OperationOptions, StoredConversation } from "@/db/types";
import { loadLaunch } from "@/lib/agents/launch-file";
import { isLive } from "@/lib/agents/phases";
import { driverOf, runOf } from "@/lib/agents/store";
import { isShellLine } from "@/lib/harnesses/arguments";
import type { Site } from "@/lib/harnesses/harness";
import { siteOfLaunch } from "@/lib/harnesses/site";
import type { Runtime } from "@/lib/runtime/runtime";
import { listSome } from "@/lib/util/format";
import { isConversational } from "./reach";

/** What starting the agent again would do about its conversation. `detail` says so in words. */
export type WayBack =
  | { kind: "resume"; conversation: StoredConversation; detail: string }
  /** Its command as it was: there is no conversation to lose. */
  | { kind: "restart"; detail: string }
  /** A new conversation, told the handoff if there is one. */
  | { kind: "fresh"; detail: string }
  /** Its conversation cannot be resumed, and a person must choose. */
  | { kind: "lost"; detail: string };

export function siteOf(runtime: Runtime, agent: AgentRow): Site {
  const observed = isLive(agent) && runtime.vitals.of(agent).site;
  return (
    observed ||
    siteOfLaunch(
      runtime.harnesses.of(agent),
      loadLaunch(runtime.home, agent.id),
      agent.runStartedAt.getTime(),
    )
  );
}

/** Whether its harness and its command allow a conversation to be resumed at all. */
export function isResumable(runtime: Runtime, agent: AgentRow): boolean {
  const harness = runtime.harnesses.of(agent);
  return (
    harness.conversations !== undefined && !isShellLine(agent.command) && isConversational(runtime, agent)
  );
}

async function sharesHistory({ db }: Runtime, { id, directory, harness }: AgentRow): Promise<boolean> {
  const isPeer = and(
    eq(agents.directory, directory),
    eq(agents.harness, harness),
    ne(agents.id, id),
    isNull(agents.endedAt),
  );
  return (await db.select({ id: agents.id }).from(agents).where(isPeer).limit(1)).length > 0;
}

/** Its transcripts cannot be read from here, so only an id that Curfew gave it, or that a person names, will do. */
function farWayBack({ conversation }: AgentRow, named: string | undefined): WayBack {
  const id = named ?? (conversation?.hasMessages === false ? null : conversation?.id);
  if (id)
    return {
      kind: "resume",
      conversation: { id, file: null, hasMessages: true },
      detail: `It resumes conversation ${id}.`,
    };
  return {
    kind: "lost",
    detail: "Its transcripts are not on this machine, and nothing proves which conversation is its own.",
  };
}

/** A conversation is resumed only when it is proven to be the agent's, or a person names it. */
export async function planWayBack(
  runtime: Runtime,
  agent: AgentRow,
  choice: Pick<OperationOptions, "fresh" | "conversation">,
): Promise<WayBack> {
  const driver = driverOf(runtime, agent);
  const note = driver.wakeNote({ ...runOf(agent), origin: agent.origin });
  if (note) return { kind: isConversational(runtime, agent) ? "fresh" : "restart", detail: note };
  if (!isConversational(runtime, agent)) {
    return {
      kind: "restart",
      detail: "Its command starts afresh. Anything that it held only in memory is gone.",
    };
  }
  const harness = runtime.harnesses.of(agent);
  const { conversations } = harness;
  const site = siteOf(runtime, agent);
  const fresh = `It starts a new conversation${agent.handoffHash || isLive(agent) ? ", from its handoff" : ""}.`;
  if (choice.fresh) return { kind: "fresh", detail: fresh };
  if (!conversations || !isResumable(runtime, agent)) {
    const cause = conversations
      ? "It was started through a shell line, to which no argument can be added"
      : `${harness.title} has no way to resume`;
    return { kind: "lost", detail: `${cause}, so its conversation cannot be resumed.` };
  }
  if (!driver.capabilities.local) return farWayBack(agent, choice.conversation);
  if (conversations.isPerDirectory && !choice.conversation && (await sharesHistory(runtime, agent))) {
    return {
      kind: "lost",
      detail: `Another ${harness.title} agent writes to the same history, so the two conversations cannot be told apart.`,
    };
  }

  const known = choice.conversation
    ? { id: choice.conversation, file: null, hasMessages: true }
    : agent.conversation;
  if (known?.id) {
    const stored = await conversations.find(site, { id: known.id, file: known.file });
    if (stored)
      return {
        kind: "resume",
        conversation: { ...stored, hasMessages: true },
        detail: `It resumes conversation ${known.id}.`,
      };
    if (known.hasMessages)
      return { kind: "lost", detail: `The transcript of its conversation ${known.id} is missing.` };
  } else {
    const candidates = (await conversations.recent(site)).map(({ id }) => id);
    if (candidates.length > 0) {
      return {
        kind: "lost",
        detail: `Nothing proves which conversation in its directory is its own. It may be: ${listSome(candidates)}.`,
      };
    }
    if (known?.hasMessages) return { kind: "lost", detail: "Its conversation was not found." };
  }
  return { kind: "restart", detail: "It has had no message yet, so it starts a new conversation." };
}
