// The handoff that Curfew writes itself. It only quotes: no model is called.

import type { Work } from "@/lib/backends/git/work";
import type { Entry } from "@/lib/backends/harnesses/records/entries";
import { todosAfter } from "@/lib/backends/harnesses/records/todos";
import { isFromCurfew, taskAfter } from "@/lib/model/task";
import { plural } from "@/lib/util/format";
import { toStorable } from "@/lib/util/storable";
import { oneLine, settleOutput, withoutColour } from "@/lib/util/terminal-text";

interface HandoffFacts {
  entries: Entry[];
  /** For where the entries hold no prompt. */
  task: string | null;
  openTasks: string[];
  directory: string;
  work: Work;
  wasMidTurn: boolean;
  question: string | null;
  draft: string | null;
  /** For where the entries hold no reply. */
  screenLines: string[];
}

// These keep the whole to a size that can be pasted into a new conversation.
const QUOTE_LENGTH = 2000;
const REPLIES = 3;
const LISTED = 40;
const LINE_LENGTH = 200;

function quote(text: string, most = QUOTE_LENGTH): string {
  const plain = withoutColour(settleOutput(text));
  const kept = plain.length > most ? `${plain.slice(0, most / 2)} […] ${plain.slice(-most / 2)}` : plain;
  return kept.replace(/^/gm, "> ");
}

function list(items: string[], count = items.length): string {
  const rest = count - Math.min(items.length, LISTED);
  const lines = items.slice(0, LISTED).map((item) => `- ${oneLine(item).slice(0, LINE_LENGTH)}`);
  return [...lines, ...(rest > 0 ? [`- and ${rest} more`] : [])].join("\n");
}

/** In full, where `taskAfter` keeps one line. */
function taskPromptIn(entries: Entry[]): string | null {
  let [task, prompt]: (string | null)[] = [null, null];
  for (const entry of entries) {
    const next: string | null =
      entry.kind === "prompt" ? taskAfter(task ?? null, entry.text) : (task ?? null);
    if (entry.kind === "prompt" && next !== task) [task, prompt] = [next, entry.text];
  }
  return prompt ?? null;
}

/** Less its answers to Curfew's own requests, which say nothing of the task. */
function repliesIn(entries: Entry[]): string[] {
  let isToCurfew = false;
  return entries.flatMap((entry) => {
    if (entry.kind === "prompt")
      isToCurfew = isFromCurfew(entry.text) && /be (ended|suspended)/.test(entry.text);
    return entry.kind === "reply" && !isToCurfew ? [entry.text] : [];
  });
}

function describeFiles(directory: string, work: Work): string {
  if (work.state === "no-repository") return `${directory} is not a git repository.`;
  if (work.state === "unreadable") return `The repository in ${directory} could not be read.`;
  const { branch, files, fileCount, unpushed, underWay } = work;
  const sentences = [
    `In ${directory}, on ${branch ? `the branch ${branch}` : "a detached HEAD"}.`,
    underWay && `A ${underWay} is under way.`,
    unpushed && `${plural(unpushed, "commit is", "commits are")} on no remote.`,
    fileCount > 0 ? "Uncommitted:" : "Nothing is uncommitted.",
  ];
  const changes = files.map(({ path, change }) => `${path} (${change})`);
  return `${sentences.filter(Boolean).join(" ")}\n${list(changes, fileCount)}`.trim();
}

function describeLastStep(entries: Entry[]): string {
  const last = entries.findLast(({ kind }) => ["prompt", "reply", "call", "error"].includes(kind));
  if (last?.kind === "error") return ` Its model answered with an error: ${last.text}`;
  return last?.kind === "call" ? ` Its last call was ${last.tool}: ${last.summary}` : "";
}

export function handoffTextOf(facts: HandoffFacts): string {
  const { entries, question, draft, screenLines } = facts;
  const task = taskPromptIn(entries) ?? facts.task;
  const replies = repliesIn(entries).slice(-REPLIES);
  const todos = [
    ...todosAfter(entries).map(({ text, status }) =>
      status === "completed"
        ? `[x] ${text}`
        : `[ ] ${text}${status === "pending" ? "" : ` (${status.replace("_", " ")})`}`,
    ),
    ...facts.openTasks.map((text) => `[ ] ${text}`),
  ];
  const sections = {
    Task: task ? quote(task, 2 * QUOTE_LENGTH) : "Not known.",
    "Unfinished turn": facts.wasMidTurn && `It had not finished its turn.${describeLastStep(entries)}`,
    "Last replies": replies.map((reply) => quote(reply)).join("\n\n"),
    "End of its screen": replies.length === 0 && screenLines.length > 0 && quote(screenLines.join("\n")),
    "To-do list": list(todos),
    Files: describeFiles(facts.directory, facts.work),
    "Open question, which was not accepted": question && quote(question),
    "Unsent text in its input box": draft && quote(draft),
  };
  const parts = Object.entries(sections).flatMap(([title, text]) => (text ? [`## ${title}\n\n${text}`] : []));
  const preface = "Curfew wrote this handoff from the agent's transcript and git. The agent has not seen it.";
  return toStorable([preface, ...parts].join("\n\n"));
}
