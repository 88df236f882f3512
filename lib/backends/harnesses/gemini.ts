import { hasOption } from "./arguments";
import type { Conversation, Harness, Site, TranscriptMessage } from "./harness";
import { framedInput } from "./input-box";
import { chatFilesOf, geminiRecords, sessionIdIn } from "./records/gemini";
import { lastRecords, modifiedAt, toTranscriptMessage } from "./transcripts";

function messagesOf({ file }: Conversation): TranscriptMessage[] {
  return lastRecords<{ type: string; content: unknown }>(file)
    .flatMap(({ type, content }) => toTranscriptMessage(type === "gemini" ? "assistant" : type, content))
    .filter(({ text }) => !text.startsWith("<session_context>"));
}

/** The conversations of the site's directory, latest first. One is stored before it has a message. */
function conversationsIn(site: Site, isWanted: (file: string) => boolean): Conversation[] {
  return chatFilesOf(site)
    .filter(isWanted)
    .sort((a, b) => modifiedAt(b) - modifiedAt(a))
    .map((file) => ({ id: sessionIdIn(file), file }))
    .filter((conversation) => conversation.id && messagesOf(conversation).length > 0);
}

export const gemini: Harness = {
  name: "gemini",
  title: "Gemini CLI",
  programs: ["gemini", "@google/gemini-cli"],
  isInteractive: (args) =>
    !hasOption(args, "-p", "--prompt", "--acp", "--experimental-acp", "--version", "--help"),
  busyText: /esc to cancel,/,
  menuText: /Allow execution of|Apply this change\?/,
  dialogs: {},
  prompt: {
    findInput: framedInput({
      above: /─{8,}\n(.*\n){0,2}[ ▀▄]*$/,
      marker: /^[ │] ?[>*]( |$)/,
      below: /^\s*workspace \(|^\s*[▀▄─╰]{8,}/,
      placeholder: /^Type your message or @/,
    }),
    takesLineBreaks: true,
    interruptKeys: ["Escape"],
    declineKey: "Escape",
    clearKey: "C-c",
    decoration: /^\? for shortcuts|Shift\+Tab to/,
  },
  syntax: {
    switches: [
      "-d",
      "--debug",
      "-s",
      "--sandbox",
      "-y",
      "--yolo",
      "--skip-trust",
      "--screen-reader",
      "--raw-output",
      "--accept-raw-output-risk",
    ],
    lists: [
      "--allowed-tools",
      "--allowed-mcp-server-names",
      "-e",
      "--extensions",
      "--include-directories",
      "--policy",
      "--admin-policy",
    ],
    conversation: ["-r", "--resume", "--session-id", "--session-file"],
    firstLaunch: ["-i", "--prompt-interactive"],
  },
  place: { options: ["-w", "--worktree"] },
  records: geminiRecords,
  conversations: {
    start: (id) => ["--session-id", id],
    resume: (id) => ["--resume", id],
    find: async (site, known) =>
      messagesOf(known).length > 0
        ? known
        : (conversationsIn(site, (file) => file.includes(known.id.slice(0, 8))).find(
            ({ id }) => id === known.id,
          ) ?? null),
    recent: async (site) => conversationsIn(site, (file) => modifiedAt(file) >= site.since),
    read: async (_, conversation) => messagesOf(conversation),
  },
};
