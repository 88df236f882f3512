import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { unique } from "@/lib/util/collections";
import { CurfewError, messageOf } from "@/lib/util/errors";
import { isDirectory } from "@/lib/util/files";
import { linesOf } from "@/lib/util/lines";
import { startTimeLimit } from "@/lib/util/wait";
import { Unreachable } from "../unreachable";

export interface HerdrPane {
  pane_id: string;
  /** Unlike a pane's id, it is never given out again, and stays when the pane is moved. A live update changes it. */
  terminal_id: string;
  workspace_id: string;
  agent_status: string;
  agent?: string | null;
  label?: string | null;
  tokens?: Record<string, string>;
  agent_session?: { kind: string; value: string } | null;
}

interface Results {
  ping: { version: string; protocol: number };
  "pane.list": { panes: HerdrPane[] };
  "pane.read": { read: { text: string } };
  "pane.process_info": { process_info: { shell_pid?: number | null } };
  "pane.send_input": object;
  "pane.send_keys": object;
  "pane.close": object;
  "pane.report_metadata": object;
  "workspace.list": {
    workspaces: { workspace_id: string; worktree?: { is_linked_worktree: boolean } | null }[];
  };
  "workspace.create": { tab: { tab_id: string } };
  "layout.apply": object;
}

const ANSWER_MS = 3000;

/** An error that Herdr itself returned. */
class HerdrError extends CurfewError {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super("FAILED_PRECONDITION", `Herdr refused: ${message} (${reason}).`, "Look at the pane in Herdr.");
  }
}

export function reasonOf(error: unknown): string | undefined {
  return (error as HerdrError | null)?.reason;
}

/** The configured socket, or else the default session's followed by the other sessions'. */
export function findSockets(named: string | undefined): string[] {
  if (named) return [named];
  const folder = path.join(process.env.XDG_CONFIG_HOME || path.join(os.homedir(), ".config"), "herdr");
  const sessions = path.join(folder, "sessions");
  const folders = [
    folder,
    ...(isDirectory(sessions) ? fs.readdirSync(sessions) : []).map((name) => path.join(sessions, name)),
  ];
  const sockets = [
    process.env.HERDR_SOCKET_PATH ?? "",
    ...folders.map((one) => path.join(one, "herdr.sock")),
  ];
  return unique(sockets.filter((socket) => fs.existsSync(socket)));
}

export function sessionNameOf(socket: string): string {
  return socket.match(/\/sessions\/([^/]+)\/herdr\.sock$/)?.[1] ?? "default";
}

/** Herdr answers one call per connection. */
export async function ask<Method extends keyof Results>(
  socket: string,
  method: Method,
  params: object = {},
): Promise<Results[Method]> {
  const connection = net.connect(socket);
  const cancelLimit = startTimeLimit(ANSWER_MS, () =>
    connection.destroy(new Error(`no answer within ${ANSWER_MS / 1000} s`)),
  );
  let answer: { result?: Results[Method]; error?: { code: string; message: string } } = {};
  try {
    connection.write(`${JSON.stringify({ id: "curfew", method, params })}\n`);
    for await (const line of linesOf(connection)) {
      answer = JSON.parse(line);
      break;
    }
    if (!answer.result && !answer.error) throw new Error("it hung up without an answer");
  } catch (error) {
    throw new Unreachable(`Herdr cannot be reached at ${socket} (${messageOf(error)}).`);
  } finally {
    cancelLimit();
    connection.on("error", () => {}).destroy();
  }
  if (answer.result) return answer.result;
  throw new HerdrError(answer.error?.code ?? "", answer.error?.message ?? "");
}
