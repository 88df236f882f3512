import path from "node:path";
import { readEnd } from "@/lib/util/files";
import { hasOption } from "./arguments";
import type { Conversation, Harness, Site, TranscriptMessage } from "./harness";
import { lineInput } from "./input-box";
import { firstStored, modifiedAt } from "./transcripts";
import { workTreeOf } from "./work-tree";

const HISTORY_FILE = ".aider.chat.history.md";

/** Aider has no conversation ids, only one history file in the repository's root. */
function historyOf({ directory, args, env }: Site): Conversation | null {
  const chosen =
    args.join("\0").match(/--chat-history-file[=\0]([^\0]+)/)?.[1] ?? env.AIDER_CHAT_HISTORY_FILE;
  const file = chosen
    ? path.resolve(directory, chosen)
    : path.join(workTreeOf(directory) ?? directory, HISTORY_FILE);
  return firstStored("history", [file]);
}

/** A person's lines begin with `####`, and Aider's own notes with `>`. The rest is the model's. */
function messagesOf({ file }: Conversation): TranscriptMessage[] {
  const text = (file && readEnd(file, 2 ** 20)?.toString("utf8")) || "";
  return text.split(/^#### (.*)$/m).flatMap((part, index): TranscriptMessage[] => {
    const reply = part.replace(/^(>|# aider chat started).*$/gm, "").trim();
    return index % 2 === 1
      ? [{ role: "user", text: part }]
      : reply
        ? [{ role: "assistant", text: reply }]
        : [];
  });
}

export const aider: Harness = {
  name: "aider",
  title: "Aider",
  programs: ["aider"],
  exitCommands: ["/run", "/git", "/test"],
  isInteractive: (args) =>
    !hasOption(args, "-m", "--message", "--msg", "-f", "--message-file", "--version", "--help"),
  busyText: /Waiting for \S+\s*$/,
  menuText: /\(Y\)es\/\(N\)o.*:\s*$/,
  // Its only interrupt is Ctrl-C, and a second one makes it exit, so it is left to finish its turn.
  prompt: {
    findInput: lineInput(/^[\w-]*( ?multi)?> /),
    takesLineBreaks: false,
    interruptKeys: [],
    clearKey: null,
  },
  conversations: {
    isPerDirectory: true,
    resume: () => ["--restore-chat-history"],
    find: async (site) => historyOf(site),
    recent: async (site) =>
      [historyOf(site) ?? []].flat().filter(({ file }) => modifiedAt(file ?? "") >= site.since),
    read: async (_, conversation) => messagesOf(conversation),
  },
};
