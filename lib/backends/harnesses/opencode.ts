import { withoutColour } from "@/lib/util/terminal-text";
import { hasOption } from "./arguments";
import type { Harness, InputBox, Site } from "./harness";
import { askProgram } from "./program";
import { opencodeRecords } from "./records/opencode";
import { parseJson, toTranscriptMessage } from "./transcripts";

interface Session {
  id: string;
  updated: number;
  directory: string;
}

interface Export {
  messages: { info?: { role?: unknown }; parts?: { type?: string }[] }[];
}

const BAR = /^\s*┃/;

/** The input box is the rows that start with a bar, above the bottom border, except the last, which names the model. */
function findInput(screen: string): InputBox | null {
  const rows = withoutColour(screen).split("\n");
  const foot = rows.findLastIndex((row) => /^\s*╹▀/.test(row));
  if (foot === -1) return null;
  const row = rows.findLastIndex((line, index) => index < foot && !BAR.test(line)) + 1;
  // A wide terminal has a side panel to the right of the border's end.
  const width = (rows[foot] ?? "").lastIndexOf("▀") + 1;
  const text = rows
    .slice(row, foot - 1)
    .map((line) => line.slice(0, width).replace(BAR, "").trim())
    .join("\n")
    .trim();
  return { text: text.startsWith("Ask anything") ? "" : text, row };
}

/** It keeps conversations in its own database, so they are read through its CLI. */
async function sessionsOf(site: Site): Promise<Session[]> {
  const sessions = parseJson<Session[]>(await askProgram(site, ["session", "list", "--format", "json"]));
  return Array.isArray(sessions)
    ? sessions.flatMap((session) => (typeof session?.id === "string" ? [session] : []))
    : [];
}

export const opencode: Harness = {
  name: "opencode",
  title: "opencode",
  programs: ["opencode", "opencode-ai"],
  isInteractive: (args) =>
    !["run", "serve", "acp", "web", "session", "export"].includes(args[0] ?? "") &&
    !hasOption(args, "--version", "--help"),
  busyText: /esc (again to )?interrupt/,
  menuText: /Permission required/,
  dialogs: { top: /Permission required/, buttons: ["Allow once", "Allow always", "Reject"] },
  prompt: {
    findInput,
    takesLineBreaks: true,
    interruptKeys: ["Escape", "Escape"],
    declineKey: "Escape",
    clearKey: "C-c",
    decoration: /^▣/,
  },
  syntax: {
    switches: [
      "-c",
      "--continue",
      "--fork",
      "--pure",
      "--auto",
      "--mini",
      "--mdns",
      "--print-logs",
      "--no-replay",
    ],
    conversation: ["-c", "--continue", "-s", "--session", "--fork"],
    firstLaunch: ["--prompt"],
    keepsBareWords: true,
  },
  records: opencodeRecords,
  conversations: {
    resume: (id) => ["--session", id],
    find: async (site, known) => ((await sessionsOf(site)).some(({ id }) => id === known.id) ? known : null),
    recent: async (site) =>
      (await sessionsOf(site))
        .filter(({ directory, updated }) => directory === site.directory && updated >= site.since)
        .map(({ id }) => ({ id, file: null })),
    read: async (site, { id }) => {
      const messages = parseJson<Export>(await askProgram(site, ["export", id]))?.messages ?? [];
      return messages.flatMap(({ info, parts }) =>
        toTranscriptMessage(
          info?.role,
          parts?.filter(({ type }) => type === "text"),
        ),
      );
    },
  },
};
