import path from "node:path";
import { hasOption } from "./arguments";
import { findInput, SYNTAX } from "./claude-interface";
import { findTranscript, permissions, place, projectFolder, readSignal } from "./claude-session";
import type { Harness } from "./harness";
import { claudeRecords } from "./records/claude";
import { entriesOf, lastRecords, modifiedAt, toTranscriptMessage } from "./transcripts";

const CLIENT_COMMANDS = ["agents", "attach", "logs", "stop", "kill", "respawn", "rm"];
const UTILITIES = /^(auth|config|daemon|doctor|install|mcp|plugins?|setup-token|update|upgrade)$/;

export const claude: Harness = {
  name: "claude",
  title: "Claude Code",
  programs: ["claude", "@anthropic-ai/claude-code"],
  exitCommands: ["/background", "/bg", "/stop", "/desktop", "/app"],
  isInteractive: (args) => !hasOption(args, "-p", "--print", "--input-format", "--version", "--help"),
  busyText: /esc to interrupt/,
  menuText: /Do you want to .*\?/,
  dialogs: { textChoice: { label: /^Type something/, key: null }, openField: /enter to submit/i },
  prompt: {
    findInput,
    takesLineBreaks: true,
    showsWholePastes: true,
    interruptKeys: ["Escape"],
    declineKey: "Escape",
    clearKey: "C-c",
    decoration: /\/effort$|Tip: |^\S \S+ for \d.* · done|^\(ctrl\+b|^tmux \S.* · .*tmux\.conf/,
  },
  syntax: SYNTAX,
  // In a rule, two slashes begin an absolute path. --add-dir is avoided: it asks for trust at every start.
  launchArguments: async (_, { handoffFolder }) => [`--allowedTools=Edit(/${handoffFolder}/**)`],
  writesHandoff: true,
  // One daemon runs all of a user's background sessions, and whichever session needs it first starts it.
  isSharedService: ([first = "", second]) =>
    (first === "daemon" && second === "run") || /^(--)?bg-(pty-host|spare)$/.test(first),
  isHostedSession: (command) => command.includes("--bg-spare") && !command.includes("--bg-pty-host"),
  isClient: (args) =>
    CLIENT_COMMANDS.includes(args[0] ?? "") ||
    (args[0] === "daemon" && args.length > 1 && args[1] !== "run") ||
    hasOption(args, "--bg", "--background"),
  isUtility: (args) => UTILITIES.test(args[0] ?? ""),
  readSignal,
  records: claudeRecords,
  place,
  permissions,
  conversations: {
    start: (id) => ["--session-id", id],
    resume: (id) => ["--resume", id],
    find: async (site, known) => findTranscript(site, known),
    recent: async (site) =>
      entriesOf(projectFolder(site))
        .filter((file) => file.endsWith(".jsonl") && modifiedAt(file) >= site.since)
        .map((file) => ({ id: path.basename(file, ".jsonl"), file })),
    read: async (_, { file }) =>
      lastRecords<{
        isSidechain: boolean;
        isApiErrorMessage: boolean;
        message: { role: unknown; content: unknown };
      }>(file).flatMap((record) =>
        record.isSidechain || record.isApiErrorMessage
          ? []
          : toTranscriptMessage(record.message?.role, record.message?.content),
      ),
  },
};
