import { sql } from "drizzle-orm";
import { bigserial, boolean, index, integer, jsonb, pgTable, text, uniqueIndex } from "drizzle-orm/pg-core";
import type {
  AgentBudget,
  CliState,
  Dismissal,
  Exit,
  FoundName,
  Gate,
  HibernationSnapshot,
  Kind,
  Metered,
  Owner,
  PendingLaunch,
  PendingRescue,
  Phase,
  RescueRef,
  StoredConversation,
  StoredHandle,
  ToolLink,
} from "../types";
import { timestampMs } from "./columns";

export const agents = pgTable(
  "agents",
  {
    id: text("id").primaryKey(),
    seq: bigserial("seq", { mode: "number" }).notNull().unique(),
    name: text("name").notNull(),
    /** Set while its name follows its CLI's session or its window. Null once a person has chosen one in Curfew. */
    foundName: jsonb("found_name").$type<FoundName>(),
    formerNames: jsonb("former_names").$type<string[]>().notNull().default([]),
    workspace: text("workspace").notNull(),
    kind: text("kind").$type<Kind>().notNull(),
    backend: text("backend").notNull(),
    harness: text("harness").notNull(),
    /** Where it is launched. `workDirectoryOf` says where it works. */
    directory: text("directory").notNull(),
    command: jsonb("command").$type<string[]>().notNull(),
    issue: text("issue"),
    parentId: text("parent_id"),
    /** The id of the actor that spawned it. */
    spawnedBy: text("spawned_by"),
    /** Set when it joins the fleet, and never changed. Null where no person is known. */
    owner: jsonb("owner").$type<Owner>(),
    protected: boolean("protected").notNull().default(false),
    adopted: boolean("adopted").notNull().default(false),
    joinedByItself: boolean("joined_by_itself").notNull().default(false),
    demo: boolean("demo").notNull().default(false),
    phase: text("phase").$type<Phase>().notNull(),
    frozen: boolean("frozen").notNull().default(false),
    gate: jsonb("gate").$type<Gate>(),
    runId: text("run_id").notNull(),
    /** Null until the run is launched, and again once the backend holds nothing of it. */
    handle: jsonb("handle").$type<StoredHandle>(),
    /** The handle of its last run that ended, from which a driver can bring it back in the same place. */
    lastHandle: jsonb("last_handle").$type<StoredHandle>(),
    /** Where its backend keeps an adopted agent even while it is stopped. Only the driver reads it. */
    origin: text("origin"),
    tool: jsonb("tool").$type<ToolLink>(),
    /** With several replicas: the machine that it is on, if its backend is local. */
    machine: text("machine"),
    pendingLaunch: jsonb("pending_launch").$type<PendingLaunch>(),
    /** Why the agent could not be started again, if so. */
    wakeObstacle: text("wake_obstacle"),
    /** So that a wake can bring back the set that was hibernated together. */
    hibernatedInBatchId: text("hibernated_in_batch_id"),
    /** Processes that outlived a stop, or that it left behind when it exited. */
    survivors: integer("survivors").notNull().default(0),
    exit: jsonb("exit").$type<Exit>(),
    conversation: jsonb("conversation").$type<StoredConversation>(),
    cliState: jsonb("cli_state").$type<CliState>(),
    /** As it reported it. */
    task: text("task"),
    /** What its conversation says that it was asked. */
    askedTask: text("asked_task"),
    /** The end of the latest turn that a person has looked at. */
    readAt: timestampMs("read_at"),
    /** A few seconds old while it runs. `meterReadingOf` has the latest. */
    metered: jsonb("metered").$type<Metered>(),
    /** For itself and the agents below it. */
    budget: jsonb("budget").$type<AgentBudget>(),
    openTasks: jsonb("open_tasks").$type<string[]>().notNull().default([]),
    snapshot: jsonb("snapshot").$type<HibernationSnapshot>(),
    // The latest of each.
    screenHash: text("screen_hash"),
    handoffHash: text("handoff_hash"),
    rescue: jsonb("rescue").$type<RescueRef>(),
    pendingRescue: jsonb("pending_rescue").$type<PendingRescue>(),
    /** Why its last stop or exit has no snapshot. `rescue` is then an earlier one. */
    rescueFailure: text("rescue_failure"),
    /** It ended with work that has not been copied out, so its machine must be kept. */
    uncopied: boolean("uncopied").notNull().default(false),
    /** It was cut off, as by a reboot, and stays on the fleet until it is woken, killed or dismissed. */
    interrupted: boolean("interrupted").notNull().default(false),
    dismissal: jsonb("dismissal").$type<Dismissal>(),
    runStartedAt: timestampMs("run_started_at").notNull(),
    createdAt: timestampMs("created_at").notNull(),
    endedAt: timestampMs("ended_at"),
  },
  (table) => [
    uniqueIndex("agents_registry_name")
      .on(table.workspace, table.kind, table.name)
      .where(sql`${table.endedAt} is null`),
    index("agents_name").on(table.name),
    index("agents_issue").on(sql`lower(${table.issue})`),
    index("agents_run").on(table.runId),
    index("agents_parent").on(table.parentId),
    index("agents_ended").on(table.endedAt),
    index("agents_dismissed").on(table.id).where(sql`${table.dismissal} is not null`),
    index("agents_renamed").on(table.id).where(sql`${table.formerNames} <> '[]'::jsonb`),
    index("agents_pending_rescue").on(table.id).where(sql`${table.pendingRescue} is not null`),
  ],
);

export type AgentRow = typeof agents.$inferSelect;
