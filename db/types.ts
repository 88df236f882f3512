/** The shapes that are stored in columns. They may gain fields; none may be renamed or removed. */

export const KINDS = ["developer", "service"] as const;
export type Kind = (typeof KINDS)[number];

export const PHASES = ["starting", "running", "paused", "hibernated", "terminated", "exited"] as const;
export type Phase = (typeof PHASES)[number];

export const VERBS = ["kill", "force-kill", "hibernate", "wake", "pause", "unpause", "interrupt"] as const;
export type Verb = (typeof VERBS)[number];

export const OPERATION_STATUSES = [
  "awaiting-approval",
  "scheduled",
  "running",
  "blocked",
  "succeeded",
  "failed",
  "rejected",
  "expired",
  "cancelled",
  "superseded",
] as const;
export type OperationStatus = (typeof OPERATION_STATUSES)[number];

/** While an operation has one of these, it holds its agent. */
export const HOLDING_STATUSES: OperationStatus[] = ["running", "blocked"];

export const OUTCOMES = [
  "succeeded",
  "failed",
  "superseded",
  "cancelled",
  "rejected",
  "expired",
  "exited",
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const ROLES = ["viewer", "operator", "approver", "admin"] as const;
export type Role = (typeof ROLES)[number];

export const CHANNELS = ["web", "cli", "api", "mcp", "policy", "supervisor", "schedule"] as const;
export type Channel = (typeof CHANNELS)[number];

export interface Actor {
  type: "person" | "agent" | "policy" | "system" | "schedule";
  id: string;
  name: string;
}

/** The person whose agent it is. The name stays after they are removed. */
export interface Owner {
  id: string;
  name: string;
}

export interface Gate {
  by: Actor;
  reason: string | null;
  at: string;
  /** So that an unpause can lift the gates that were set together. */
  batchId: string;
  /** The agent was paused with its whole issue, so no new agent may take that issue up. */
  holdsIssue?: boolean;
  /** Who paused the issue, if that was not done with this gate. */
  issueHold?: { by: Actor; reason: string | null };
}

/** What a template may leave to whoever starts it. */
export const TEMPLATE_CHOICES = ["backend", "service", "protected"] as const;
export type TemplateChoice = (typeof TEMPLATE_CHOICES)[number];

export interface Exit {
  code: number | null;
  signal: string | null;
}

/** A name that Curfew took from an agent's surroundings, before it was made unique. */
export interface FoundName {
  source: "session" | "terminal" | "directory";
  name: string;
}

/** A person took the agent off the fleet while it ran. */
export interface Dismissal {
  /** What backends offer it as, so that it does not join again by itself. */
  instances: string[];
}

/** Opaque to everything but the driver that made it. */
export interface StoredHandle {
  version: number;
}

/** An agent CLI's conversation. The id is null where one is known to exist but not which it is. */
export interface StoredConversation {
  id: string | null;
  file: string | null;
  hasMessages: boolean;
}

/** Its CLI's last observed state, which can differ from how it was launched. It outlives the run. */
export interface CliState {
  /** Where the CLI works. */
  directory: string | null;
  /** The work tree that holds `directory`, if that is not the one that it was launched in. */
  tree: string | null;
  /** Other such trees, which it has worked in and left. */
  earlierTrees: string[];
  /** What it may do without asking. Only its harness reads it. */
  permissions: Record<string, string> | null;
  /** The CLI's own arguments grant more than `permissions`. */
  isLowered: boolean;
  /** Whether it runs in its terminal interface, which a script's command does not show. */
  isInteractive: boolean | null;
  /** It took over the command of an adopted agent. */
  hasAdoptedCommand?: boolean;
}

/** What was used of one model. `inputTokens` leaves out the cache. */
export interface ModelUsage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  costUsd: number;
  /** Where the cost comes from. With `none` it is unknown, not zero. */
  basis: "list" | "estimate" | "reported" | "none";
}

/** By model. The name is empty where it is unknown. */
export type UsageByModel = Record<string, ModelUsage>;

/** What has been read from an agent's conversations, over all its runs. */
export interface Metered {
  usage: UsageByModel;
  model: string | null;
  /** Oldest first. */
  conversations: { id: string; file: string; harness: string }[];
  /** When it ended its turn with a reply, if it has had no prompt since. In milliseconds since the epoch. */
  finishedAt?: number | undefined;
  /** The latest run that has ended and been read to its end. */
  finishedRun?: string;
  /** The ended run whose task and conversations were purged. A reading that comes later must not bring them back. */
  purgedRun?: string;
}

export interface Budget {
  unit: "usd" | "tokens";
  limit: number;
}

export interface AgentBudget extends Budget {
  /** The agent that spawned it chose this, so the workspace's budget for each agent applies as well. */
  isFromAgent?: boolean;
}

/** Another tool that manages the agent, and must be told when it stops. */
export interface ToolLink {
  name: string;
  title: string;
  /** What that tool calls it. Null if it keeps no record of it. */
  id: string | null;
  /** Where that tool looks for it. Older rows lack it. */
  session?: { server: string; name: string; tokens?: Record<string, string> };
}

/** One ref of a rescue snapshot as Curfew left it, so that a prune can tell if someone has moved it. */
export interface WrittenRef {
  /** On the machine where the agent worked. */
  repository: string;
  mainTree?: string;
  ref: string;
  commit: string;
}

export interface RescueRef {
  repository: string;
  ref: string;
  /** The ref points at what was HEAD, not at a commit of Curfew's. */
  isClean?: boolean;
  /** Set once the snapshot has been removed. */
  pruned?: { at: string; by: string };
  /** The first of the `leftOutCount` paths that it lacks. Absent if an earlier version took the snapshot. */
  leftOut?: { path: string; reason: string }[];
  leftOutCount?: number;
  /** The parts of the snapshot that are in nested repositories. */
  nested?: { path: string; repository: string; ref: string; isClean?: boolean }[];
  /** The repository's other work trees with changes, on a disk that may be destroyed. */
  outside?: { path: string; repository: string; ref: string }[];
  /** Files whose staged version is under the ref with `-staged` added. */
  staged?: string[];
  /** Uncommitted files in it that may hold secrets. */
  secrets?: string[];
  /** Snapshots of other directories that the agent has been in, where those had changes. */
  others?: { repository: string; ref: string }[];
}

/** A snapshot that is still to be taken, after the agent ended by itself. */
export interface PendingRescue {
  /** The ended run's handle, which may be the only record of where the directory is. */
  handle: StoredHandle | null;
}

/** What an agent was when it was hibernated. Its command and environment are in its launch file. */
export interface HibernationSnapshot {
  at: string;
  directory: string;
  branch: string | null;
  conversationId: string | null;
  openTasks: string[];
  handoffHash: string | null;
  /** It had not finished its turn. */
  wasMidTurn?: boolean;
}

export const MESSAGE_STATUSES = [
  "queued",
  "typed",
  "submitted",
  "delivered",
  "unconfirmed",
  "withdrawn",
] as const;
export type MessageStatus = (typeof MESSAGE_STATUSES)[number];
export const OPEN_MESSAGE_STATUSES: MessageStatus[] = ["queued", "typed", "submitted"];

/** What a blocked step waits for. */
export const BLOCKERS = ["work", "children", "answer", "readiness", "backend", "loss", "turn"] as const;
export type Blocker = (typeof BLOCKERS)[number];

/** Who asked for the run that is starting, and the phase to fall back to if it does not start. */
export interface PendingLaunch {
  from: Phase | null;
  /** It had exited and was still on the fleet, where it stays if it does not start. */
  wasKept?: boolean;
  actor: Actor;
  channel: Channel;
  operationId: string | null;
  /** `first` runs the command as given; `fresh` and `resume` keep its settings and drop its first prompt. */
  mode: "first" | "fresh" | "resume";
  conversation: StoredConversation | null;
}

export interface Approval {
  /** `confirmation` is for a sole operator, and `not-needed` for a verb that no rule requires approval of. */
  kind: "confirmation" | "not-needed" | "standing" | "review" | "override";
  by: Actor;
  /** For a review, everyone whose approval counted. */
  reviewers?: Actor[];
  /** For an override, the admin's reason. */
  reason?: string;
  standingIds?: string[];
}

export interface ApprovalRule {
  /** How many people must approve. With 0, only agents' requests wait. */
  quorum: number;
  /** User ids. Empty for the workspace's managers. */
  approvers: string[];
  /** Null for the server's default. */
  timeLimitMs: number | null;
}

/** One condition that a request must meet. They are fixed when it is made. */
export interface Requirement {
  workspace: string;
  quorum: number;
  /** User ids, or null for any approver or admin. */
  approvers: string[] | null;
  /** The owner of the agent that asked, if they would need approval themselves. Their review does not count. */
  except?: string;
}

export const REQUEST_STATUSES = ["pending", "approved", "rejected", "expired", "cancelled"] as const;
export type RequestStatus = (typeof REQUEST_STATUSES)[number];

/** An agent as it was when a request named it. The approval is for that run and no other. */
export interface RequestTarget {
  id: string;
  name: string;
  workspace: string;
  runId: string;
  hadEnded: boolean;
}

/** What a kill may do if its agent turns out to be unresponsive. */
export const ESCALATIONS = ["never", "covered", "needs-approval"] as const;
export type Escalation = (typeof ESCALATIONS)[number];

/** `owners` is every person, for the agents that they own. */
export const STANDING_HOLDERS = ["agents", "policies", "schedules", "agent", "person", "owners"] as const;
export type StandingHolder = (typeof STANDING_HOLDERS)[number];

export const POLICY_NAMES = [
  "idle",
  "unresponsive",
  "memory",
  "run-time",
  "cap",
  "budget",
  "daily-budget",
  "looping",
] as const;
export type PolicyName = (typeof POLICY_NAMES)[number];

export const LOOP_ACTIONS = ["interrupt", "pause"] as const;
export type LoopAction = (typeof LOOP_ACTIONS)[number];

/** The setting of each policy that is on. A number is in milliseconds, bytes or agents. */
export interface Policies {
  idle?: number;
  unresponsive?: number;
  memory?: number;
  "run-time"?: number;
  cap?: number;
  budget?: Budget;
  "daily-budget"?: Budget;
  looping?: LoopAction;
}

export type PolicyLimit = Required<Policies>[PolicyName];

export const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"] as const;
export type Weekday = (typeof WEEKDAYS)[number];

export const SCHEDULE_VERBS = ["hibernate", "pause", "kill"] as const;
export type ScheduleVerb = (typeof SCHEDULE_VERBS)[number];

/** What a schedule has stopped, and has yet to bring back. */
export interface Night {
  /** The latest stop's batches, until it has been seen whether each agent fell asleep. */
  uncheckedBatchIds?: string[] | undefined;
  batchIds: string[];
  wakeAt: string;
}

export const NOTICE_TOPICS = ["requests", "attention", "alerts", "survivors"] as const;
export type NoticeTopic = (typeof NOTICE_TOPICS)[number];

export const WEBHOOK_FORMATS = ["json", "slack", "ntfy"] as const;
export type WebhookFormat = (typeof WEBHOOK_FORMATS)[number];

export interface Step {
  name: string;
  status: "pending" | "running" | "blocked" | "succeeded" | "skipped" | "failed" | "cancelled";
  startedAt: string | null;
  endedAt: string | null;
  detail: string | null;
  /** Set while it is blocked. */
  blockedOn?: Blocker;
  /** False while the agent itself is resolving the block. */
  needsPerson?: boolean;
}

export const HANDOFF_AUTHORS = ["agent", "transcript"] as const;
export type HandoffAuthor = (typeof HANDOFF_AUTHORS)[number];

export interface OperationOptions {
  allowDirty: boolean;
  stop: boolean;
  escalate: boolean;
  /** For a wake or unpause: start a new conversation, or resume the one named. */
  fresh?: boolean;
  conversation?: string;
  /** For a wake: tell an agent that had not finished its turn to carry on. */
  continue?: boolean;
  /** For a kill or hibernate. A kill asks the agent unless this says otherwise, and a hibernate does not. */
  handoff?: HandoffAuthor;
  afterTurn?: boolean;
  /** When it is to start. */
  at?: string;
  /** For a pause: the issues that it gates. */
  issues?: string[];
  /** Containers that only came from an agent's directory, and that the operator chose to stop with it. */
  containers?: string[];
  /** Go ahead where a disk is destroyed and nothing can be copied out. */
  acceptLoss?: boolean;
  /** Its disk cannot be read once it has stopped, so the operation has a step that copies the work out before. */
  copiesFirst?: boolean;
  /** For a policy: the agents that were themselves over its limit. */
  overLimit?: string[];
  /** Force has a stricter rule than the kill had, so escalating opens a request of its own. */
  escalationNeedsApproval?: boolean;
  /** Set while it runs: it escalated to a force kill, or a person chose to continue despite these blockers. */
  escalated?: boolean;
  waived?: Blocker[];
  /** Set while it runs: a backend that lists no processes was asked to stop the agent. */
  askedBackend?: boolean;
  /** Set while it runs: the processes of the loop's round that it waits for. */
  round?: { pid: number; start: string }[];
}

export interface ReceiptProcess {
  pid: number;
  name: string;
  /** Tells this process from a later one with the same pid. */
  start?: string;
  signal?: string | null;
  memoryBytes?: number;
  ports?: number[];
  reason?: string;
}

/** How the stop went for an agent below this one. Its own operation has the whole receipt. */
export interface ReceiptDescendant {
  agentId: string;
  name: string;
  operationId: string;
  status: OperationStatus;
  processCount: number;
  survivors: ReceiptProcess[];
}

export interface ReceiptContainer {
  id: string;
  name: string;
}

export interface ReceiptSpend {
  inputTokens: number | null;
  outputTokens: number | null;
  cacheReadTokens: number | null;
  cacheWriteTokens: number | null;
  costUsd: number | null;
  costUsdPerHour: number | null;
  isEstimate: boolean;
}

export interface Receipt {
  /** Ended by a stop, held by a freeze, or running again after a wake or unpause. */
  processes: ReceiptProcess[];
  survivors: ReceiptProcess[];
  spared: ReceiptProcess[];
  descendants?: ReceiptDescendant[];
  containers: ReceiptContainer[];
  /** An engine did not answer, so containers of its own may still run. */
  containersUnchecked?: boolean;
  /** For a wake or unpause: containers that failed to start, which the next one retries. */
  containersStillStopped?: ReceiptContainer[];
  containment: string | null;
  rescueRef: string | null;
  /** The work tree that holds `rescueRef`. */
  repository: string | null;
  /** The git bundle that the snapshot was copied out in. */
  bundle?: string;
  /** Every ref of the snapshot. Absent if an earlier version took it. */
  rescueRefs?: WrittenRef[];
  /** When the snapshot was removed. */
  rescuePrunedAt?: string;
  /** The other tool that was told of the stop. */
  told?: string;
  /** What became of its container or machine. */
  place?: string | null;
  handoff: { hash: string; source: "file" | "reply" | "transcript" } | null;
  /** The last question that was on its screen. One that could not be declined went unanswered. */
  question?: { hash: string; isDeclined: boolean };
  /** It had not finished its turn. */
  wasMidTurn?: boolean;
  /** Its CLI ran its turns in a server that it shares with other sessions, which was left alone. */
  usedSharedServer?: boolean;
  /** Its input box held unsent text, which is in the handoff. */
  hadDraft?: boolean;
  screenHash: string | null;
  /** What the agent had spent by the last step, where that is known. */
  spend?: ReceiptSpend;
  /** What an operator should know and no other field says, such as a snapshot that failed. */
  warnings: string[];
}

export type JsonValue = string | number | boolean | null | JsonValue[] | { [key: string]: JsonValue };
