import path from "node:path";
import { readIfPresent } from "@/lib/util/files";
import { hasOption } from "./arguments";
import type { Harness, Signal, Site } from "./harness";
import { framedInput, RULE } from "./input-box";
import { entriesOf, firstStored, homeOf, lastRecords, modifiedAt, parseJson, turnOf } from "./transcripts";

interface SessionFile {
  sessionId: string;
  procStart: string;
  status: string;
  promptedAt: number;
}

const ACTIVITIES: Record<string, Signal["activity"]> = { busy: "working", idle: "idle", waiting: "waiting" };

function configFolder(site: Site): string {
  return path.resolve(site.directory, site.env.CLAUDE_CONFIG_DIR || path.join(homeOf(site), ".claude"));
}

/** Claude Code keeps a file for each of its processes, with the conversation that is open and its state. */
function readSignal(site: Site): Signal | null {
  for (const { pid, start } of site.processes) {
    const session = parseJson<SessionFile>(
      readIfPresent(path.join(configFolder(site), "sessions", `${pid}.json`)),
    );
    // The file of a process that was killed stays behind, and its pid comes round again.
    const ticks = start.match(/^\w+:(\d+)$/)?.[1];
    if (typeof session?.sessionId !== "string" || (ticks && session.procStart && session.procStart !== ticks))
      continue;
    return {
      activity: ACTIVITIES[session.status ?? ""] ?? null,
      evidence: `Claude Code's own session file says "${session.status}".`,
      conversation: { id: session.sessionId, file: null },
      hasMessages: Boolean(session.promptedAt),
    };
  }
  return null;
}

export const claude: Harness = {
  name: "claude",
  title: "Claude Code",
  programs: ["claude", "@anthropic-ai/claude-code"],
  isInteractive: (args) => !hasOption(args, "-p", "--print", "--input-format", "--version", "--help"),
  busyText: /esc to interrupt/,
  menuText: /Do you want to .*\?/,
  prompt: {
    findInput: framedInput({
      above: RULE,
      marker: /^(│ )?[❯>](\s|$)/,
      below: RULE,
      placeholder: /^Press up to edit queued/,
    }),
    takesLineBreaks: true,
    interruptKeys: ["Escape"],
    clearKey: "C-c",
    exitCommand: "/exit",
    decoration: /\/effort$|Tip: |^\S \S+ for \d.* · done|^\(ctrl\+b/,
  },
  syntax: {
    switches: [
      ...[
        "-c",
        "--continue",
        "--fork-session",
        "--verbose",
        "--ide",
        "--bare",
        "--brief",
        "--chrome",
        "--no-chrome",
      ],
      ...["--dangerously-skip-permissions", "--allow-dangerously-skip-permissions", "--allow-account-switch"],
      ...[
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--safe-mode",
        "--restricted",
        "--ax-screen-reader",
      ],
      ...["--exclude-dynamic-system-prompt-sections", "--no-session-persistence", "--tmux"],
    ],
    lists: [
      "--add-dir",
      "--allowedTools",
      "--allowed-tools",
      "--disallowedTools",
      "--disallowed-tools",
      "--mcp-config",
      "--tools",
      "--betas",
      "--file",
    ],
    conversation: [
      "-c",
      "--continue",
      "-r",
      "--resume",
      "--session-id",
      "--fork-session",
      "--from-pr",
      "--teleport",
    ],
  },
  // Two slashes begin a full path. The rule is enough, and --add-dir would ask for trust at every start.
  launchArguments: async (_, { handoffFolder }) => [`--allowedTools=Edit(/${handoffFolder}/**)`],
  writesHandoff: true,
  readSignal,
  conversations: {
    start: (id) => ["--session-id", id],
    resume: (id) => ["--resume", id],
    find: async (site, { id, file }) =>
      firstStored(id, [
        file,
        ...entriesOf(path.join(configFolder(site), "projects")).map((folder) =>
          path.join(folder, `${id}.jsonl`),
        ),
      ]),
    recent: async (site) =>
      entriesOf(path.join(configFolder(site), "projects", site.directory.replace(/[^a-zA-Z0-9]/g, "-")))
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
          : turnOf(record.message?.role, record.message?.content),
      ),
  },
};
