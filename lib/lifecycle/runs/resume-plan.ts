import { and, eq, isNull, ne } from "drizzle-orm";
import { type AgentRow, agents } from "@/db/schema";
import type { OperationOptions, StoredConversation } from "@/db/types";
import { cliArgumentsOf, isCliCommand } from "@/lib/backends/harnesses/cli-command";
import { passesArguments } from "@/lib/backends/harnesses/command";
import type { Site } from "@/lib/backends/harnesses/harness";
import { siteOfLaunch } from "@/lib/backends/harnesses/site";
import { isLive } from "@/lib/model/phases";
import type { Runtime } from "@/lib/runtime/runtime";
import { isDirectory } from "@/lib/util/files";
import { listSome } from "@/lib/util/format";
import { isConversational } from "./can-be-asked";
import { hasAdoptedCommand } from "./cli-state";
import { driverOf, runOf } from "./driver";
import { loadLaunch } from "./launch-file";

/** What starting the agent again would do with its conversation. `detail` says it for people. */
export type ResumePlan =
  | { kind: "resume"; conversation: StoredConversation; detail: string }
  /** Rerun its command as it was: there is no conversation to lose. */
  | { kind: "restart"; detail: string }
  /** A new conversation, which is given the handoff if there is one. */
  | { kind: "fresh"; detail: string }
  /** Its conversation cannot be resumed, and a person must choose. */
  | { kind: "lost"; detail: string };

export function siteOf(runtime: Runtime, agent: AgentRow): Site {
  const observed = isLive(agent) && runtime.vitals.of(agent).site;
  const site =
    observed ||
    siteOfLaunch(
      runtime.harnesses.of(agent),
      loadLaunch(runtime.home, agent.id),
      agent.runStartedAt.getTime(),
    );
  return { ...site, workDirectory: agent.cliState?.directory };
}

/** Whether its harness and its command allow a conversation to be resumed at all. */
export function isResumable(runtime: Runtime, agent: AgentRow): boolean {
  const harness = runtime.harnesses.of(agent);
  return (
    harness.conversations !== undefined &&
    passesArguments(harness, agent.command, hasAdoptedCommand(agent)) &&
    isConversational(runtime, agent)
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

/** A remote agent's transcripts cannot be read, so it needs an id that Curfew assigned or that a person names. */
function planRemoteResume({ conversation }: AgentRow, named: string | undefined): ResumePlan {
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

type Choice = Pick<OperationOptions, "fresh" | "conversation">;

/** An adopted script is rerun unchanged: it might ignore an added argument, or take it as its own. */
function planScriptResume(runtime: Runtime, agent: AgentRow, { conversation: named }: Choice): ResumePlan {
  const { title } = runtime.harnesses.of(agent);
  const cause = `Curfew adds no argument to a script that it adopted, so it cannot make ${title} resume`;
  if (named) return { kind: "lost", detail: `${cause}.` };
  const id = agent.conversation?.hasMessages && agent.conversation.id;
  const handoff = agent.handoffHash || isLive(agent) ? " It is given its handoff." : "";
  return {
    kind: "fresh",
    detail: `Its script runs again from the start. ${cause}${id ? ` conversation ${id}, which stays on disk` : ""}.${handoff}`,
  };
}

/** A conversation is resumed only when it is proven to be the agent's, or a person names it. */
async function planConversation(runtime: Runtime, agent: AgentRow, choice: Choice): Promise<ResumePlan> {
  const driver = driverOf(runtime, agent);
  const note = driver.hosting?.wakeNote?.({ ...runOf(agent), origin: agent.origin });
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
  if (hasAdoptedCommand(agent) && !passesArguments(harness, agent.command, true))
    return planScriptResume(runtime, agent, choice);
  if (choice.fresh) return { kind: "fresh", detail: fresh };
  if (!conversations || !isResumable(runtime, agent)) {
    const cause = conversations
      ? "It was started through a shell line, to which no argument can be added"
      : `${harness.title} has no way to resume`;
    return { kind: "lost", detail: `${cause}, so its conversation cannot be resumed.` };
  }
  if (!driver.isLocal) return planRemoteResume(agent, choice.conversation);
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

/** Its permissions were lowered in the session, and its command, which Curfew cannot change, would give them back. */
export function wouldRegainRights(runtime: Runtime, agent: AgentRow): boolean {
  const { permissions, isLowered } = agent.cliState ?? {};
  const harness = runtime.harnesses.of(agent);
  if (!permissions) return false;
  if (!isCliCommand(harness, agent.command)) return Boolean(isLowered);
  const isBackendsOwn = Boolean(
    driverOf(runtime, agent).hosting?.wakeNote?.({ ...runOf(agent), origin: agent.origin }),
  );
  return (
    isBackendsOwn &&
    Boolean(harness.permissions?.exceeds(cliArgumentsOf(harness, agent.command), permissions))
  );
}

/** What starting it again would do. If it cannot come back as it was, a person must choose. */
export async function planResume(runtime: Runtime, agent: AgentRow, choice: Choice): Promise<ResumePlan> {
  const plan = await planConversation(runtime, agent, choice);
  if (plan.kind === "lost") return plan;
  if (choice.conversation && plan.kind !== "resume")
    plan.detail += " The conversation that was named is not used.";
  const adding = (sentence: string): ResumePlan => ({ ...plan, detail: `${plan.detail} ${sentence}` });
  if (wouldRegainRights(runtime, agent)) {
    const detail = "Its permissions were lowered in the session, and its command would give them back.";
    return choice.fresh ? adding(detail) : { kind: "lost", detail };
  }
  const tree = agent.cliState?.tree;
  const isOwnCommand =
    isCliCommand(runtime.harnesses.of(agent), agent.command) && isConversational(runtime, agent);
  if (!tree) return plan;
  if (!isOwnCommand) return adding(`Its command decides where it works, which was last ${tree}.`);
  if (isDirectory(tree)) return adding(`It goes back to ${tree}.`);
  const detail = `Its work tree ${tree} is gone.`;
  return plan.kind === "resume" && !choice.conversation ? { kind: "lost", detail } : adding(detail);
}
