// The to-do list that a CLI keeps through calls of its own tools.
import type { Entry, Todo, TodoChange } from "./entries";

type Fields = Record<string, unknown>;

const MAX_TODOS = 100;
const TEXT_LENGTH = 500;

function firstText(...values: unknown[]): string | null {
  return values.find((value) => typeof value === "string")?.slice(0, TEXT_LENGTH) ?? null;
}

export function todoChangeOf(tool: string, input: Fields): TodoChange | undefined {
  if (tool === "TaskCreate") return { kind: "add", text: firstText(input.subject) ?? "" };
  if (tool === "TaskUpdate")
    return {
      kind: "update",
      id: String(input.taskId),
      text: firstText(input.subject),
      status: firstText(input.status),
    };
  const list = /^(todowrite|write_todos|update_plan)$/i.test(tool) && (input.todos ?? input.plan);
  if (!Array.isArray(list)) return undefined;
  return {
    kind: "replace",
    todos: list.slice(0, MAX_TODOS).map((item: Fields | null) => ({
      text: firstText(item?.content, item?.step, item?.description) ?? "",
      status: firstText(item?.status) ?? "pending",
    })),
  };
}

/** The list as it stands after these entries. */
export function todosAfter(entries: Entry[]): Todo[] {
  let todos = new Map<string, Todo>();
  const adding = new Map<string, string>();
  for (const entry of entries) {
    if (entry.kind === "result" && !entry.isError) {
      const text = adding.get(entry.callId);
      if (text) todos.set(entry.text.match(/#(\w+)/)?.[1] ?? entry.callId, { text, status: "pending" });
    }
    if (entry.kind !== "call" || !entry.todo) continue;
    const change = entry.todo;
    if (change.kind === "replace") todos = new Map(change.todos.map((todo, index) => [`at ${index}`, todo]));
    if (change.kind === "add") adding.set(entry.callId, change.text);
    if (change.kind !== "update") continue;
    const todo = todos.get(change.id);
    if (todo) todos.set(change.id, { text: change.text ?? todo.text, status: change.status ?? todo.status });
  }
  return [...todos.values()].filter(({ text, status }) => text && status !== "deleted");
}
