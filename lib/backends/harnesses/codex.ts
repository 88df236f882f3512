import { inspector } from "@/lib/backends/processes/inspector";
import { hasOption, subcommandOf } from "./arguments";
import { findInput, SYNTAX } from "./codex-interface";
import { mayBeOwnDirectory, permissions, place } from "./codex-session";
import { allRollouts, conversationOnScreen, givenNameOf } from "./codex-thread";
import type { Conversation, Harness, LaunchContext, Signal, Site } from "./harness";
import { askProgram } from "./program";
import { codexRecords } from "./records/codex";
import { firstStored, headOf, lastRecords, modifiedAt, toTranscriptMessage } from "./transcripts";

interface RolloutRecord {
  timestamp: string;
  type: string;
  payload: { type?: string; role?: unknown; content?: unknown };
}

const ROLLOUT = /\/rollout-[^/]*-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl$/;
const TURN_EVENTS: Record<string, Signal["activity"]> = {
  task_started: "working",
  task_complete: "idle",
  turn_aborted: "idle",
};
const SIGNAL_TAIL_BYTES = 64 * 1024;

const ONE_OFF_COMMANDS = ["exec", "e", "review", "app-server", "mcp-server"];

const UTILITIES = /^(apply|cloud|completion|debug|doctor|features|login|logout|mcp|plugin|sandbox|update)$/;

function asConversation(file: string): Conversation[] {
  const id = file.match(ROLLOUT)?.[1];
  return id && !headOf(file).includes('"subagent"') ? [{ id, file }] : [];
}

function openConversationsOf({ processes }: Site): Conversation[] {
  return processes.flatMap(({ pid }) => inspector().openFiles(pid)).flatMap(asConversation);
}

/** Codex holds its transcript open, which proves whose it is, and marks in it where each turn starts and ends. */
function readSignal(site: Site, screen?: string | null): Signal | null {
  const open = openConversationsOf(site);
  const [held] = open.sort((a, b) => modifiedAt(b.file ?? "") - modifiedAt(a.file ?? ""));
  const conversation = held ?? (screen && conversationOnScreen(site, screen));
  if (!conversation) return null;
  const last = lastRecords<RolloutRecord>(conversation.file, SIGNAL_TAIL_BYTES).findLast(
    ({ type, payload, timestamp = "" }) =>
      type === "event_msg" && TURN_EVENTS[payload?.type ?? ""] && Date.parse(timestamp) >= site.since,
  )?.payload?.type;
  return {
    activity: TURN_EVENTS[last ?? ""] ?? null,
    evidence: `Codex says that its turn ${TURN_EVENTS[last ?? ""] === "working" ? "is under way" : "has ended"}.`,
    conversation,
    hasMessages: true,
    givenName: givenNameOf(site, conversation),
  };
}

/**
 * Its daemon would go on running tools after the agent had ended. An adopted one must keep it, because
 * the daemon may still hold its conversation. Older versions have neither daemon nor flag.
 */
async function withoutDaemon(site: Site, { isAdopted, isLocal }: LaunchContext): Promise<string[]> {
  if (isAdopted || !isLocal || hasOption(site.args, "--no-daemon", "--remote")) return [];
  return (await askProgram(site, ["--help"]))?.includes("--no-daemon") ? ["--no-daemon"] : [];
}

export const codex: Harness = {
  name: "codex",
  title: "Codex",
  programs: ["codex", "@openai/codex"],
  exitCommands: ["/archive", "/delete", "/daemon"],
  isInteractive: (args) =>
    !ONE_OFF_COMMANDS.includes(subcommandOf(args, SYNTAX)) && !hasOption(args, "--version", "--help"),
  busyText: /esc to interrupt/,
  menuText: /Would you like to .*\?/,
  dialogs: {
    top: /^ {2}(Would you like to |Question \d+\/\d+|Folder access)/,
    refersBack: { about: /the following edits/, from: /^• (Added|Edited|Deleted) / },
    textChoice: { label: /^None of the above$/, key: "Tab", emptyField: /› Add notes$/m },
    openField: /to clear notes/,
    needsEnter: /enter continue/,
  },
  prompt: {
    findInput,
    startingFooter: /^\s*\? for shortcuts\s*$/,
    takesLineBreaks: true,
    showsWholePastes: true,
    interruptKeys: ["Escape"],
    declineKey: "Escape",
    clearKey: "C-c",
    decoration: /^Worked for|Tip: /,
  },
  syntax: SYNTAX,
  // It gets no handoff folder, because --add-dir makes it exit where its sandbox is read-only.
  launchArguments: withoutDaemon,
  runsTurnsInService: (site) =>
    !hasOption(site.args, "--no-daemon") && openConversationsOf(site).length === 0,
  isSharedService: (args) => args[0] === "app-server" && hasOption(args, "--managed-daemon", "daemon"),
  isUtility: (args) => UTILITIES.test(subcommandOf(args, SYNTAX)),
  readSignal,
  records: codexRecords,
  place,
  permissions,
  conversations: {
    resume: (id) => ["resume", id],
    find: async (site, { id, file }) =>
      firstStored(id, [file]) ??
      firstStored(
        id,
        allRollouts(site).filter((name) => name.endsWith(`-${id}.jsonl`)),
      ),
    recent: async (site) =>
      allRollouts(site)
        .filter((file) => modifiedAt(file) >= site.since && mayBeOwnDirectory(site, file))
        .flatMap(asConversation),
    read: async (_, { file }) =>
      lastRecords<RolloutRecord>(file).flatMap(({ type, payload }) =>
        type === "response_item" ? toTranscriptMessage(payload?.role, payload?.content) : [],
      ),
  },
};
