import fs from "node:fs";
import path from "node:path";
import { withoutPathMarks } from "@/lib/backends/processes/marks";
import { CurfewError } from "@/lib/util/errors";
import { type ExecOptions, type ExecResult, exec, execOften } from "@/lib/util/exec";
import { findProgram, isDirectory } from "@/lib/util/files";
import { sha256 } from "@/lib/util/ids";
import { SLOW_TMUX_MS, whileTmuxWorks } from "./slow-or-hung";

/** After this a call goes on only while tmux is seen to work. */
const TIMEOUT_MS = 3000;
const OWN_SOCKET_NAME = /^curfew-[0-9a-f]{10}$/;

export function isInstalled(): boolean {
  return findProgram("tmux", process.env.PATH, "/") !== null;
}

export function requireTmux(): void {
  if (isInstalled()) return;
  throw new CurfewError(
    "UNAVAILABLE",
    "tmux is not installed, or is not on the server's PATH.",
    "Install tmux, or use the process backend for a program that needs no terminal.",
  );
}

function socketFolder(): string {
  return path.resolve(process.env.TMUX_TMPDIR || "/tmp", `tmux-${process.getuid?.()}`);
}

export function defaultSocket(): string {
  return path.join(socketFolder(), "default");
}

/** It is not inside the home, whose path may be too long for a socket. */
export function ownSocket(homeRoot: string): string {
  return path.join(socketFolder(), `curfew-${sha256(homeRoot).slice(0, 10)}`);
}

/** Makes the socket folder as tmux would, and refuses one that another user could have planted. */
export function prepareSocketFolder(): void {
  const folder = socketFolder();
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const { uid, mode } = fs.lstatSync(folder);
  if (uid !== process.getuid?.() || mode & 0o007) {
    throw new CurfewError(
      "UNAVAILABLE",
      `${folder} is open to other users.`,
      "Remove it, or set TMUX_TMPDIR.",
    );
  }
}

/** tmux follows links on the way to its folder, as from /tmp on macOS. The folder itself may have gone. */
export function inSocketFolder(socket: string): boolean {
  const base = path.dirname(socketFolder());
  const real = path.join(isDirectory(base) ? fs.realpathSync(base) : base, path.basename(socketFolder()));
  return [socketFolder(), real].includes(path.dirname(socket));
}

/** The socket that a value of the variable TMUX names. */
export function socketIn(variable: string): string {
  return variable.replace(/,\d+,\d+$/, "");
}

export function isUsersSocket(socket: string): boolean {
  return inSocketFolder(socket) && !OWN_SOCKET_NAME.test(path.basename(socket));
}

/** The user's own servers: every socket in their folder that no Curfew made. */
export function userSockets(): string[] {
  const folder = socketFolder();
  if (!isDirectory(folder)) return [];
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isSocket() && !OWN_SOCKET_NAME.test(entry.name))
    .map((entry) => path.join(folder, entry.name))
    .sort();
}

function optionsFor(socket: string, timeoutMs: number): ExecOptions {
  // The first client's environment becomes the server's, and reaches every later session.
  const env = { PATH: withoutPathMarks(process.env.PATH), LANG: process.env.LANG };
  return { env, timeoutMs, shouldKeepWaiting: whileTmuxWorks(socket) };
}

/** Arguments must never hold user text: tmux expands `#(…)` in some, and splits on a final `;`. */
export function tmux(socket: string, args: string[], input?: string): Promise<ExecResult> {
  return execOften("tmux", ["-u", "-S", socket, ...args], { ...optionsFor(socket, TIMEOUT_MS), input });
}

/** For a call that may start the server, which must not inherit a shell's variables or ignored signals. */
export function tmuxAsFirstClient(socket: string, args: string[]): Promise<ExecResult> {
  return exec("tmux", ["-u", "-S", socket, ...args], optionsFor(socket, SLOW_TMUX_MS));
}

export async function tmuxOrThrow(socket: string, args: string[], input?: string): Promise<string> {
  const { status, stdout, stderr } = await tmux(socket, args, input);
  if (status !== 0) throw new Error(`tmux failed: ${stderr.trim() || `exit status ${status}`}`);
  return stdout;
}

export function chain(commands: string[][]): string[] {
  return commands.flatMap((command, index) => (index === 0 ? command : [";", ...command]));
}

export async function version(): Promise<string> {
  const { status, stdout, stderr } = await exec("tmux", ["-V"], { timeoutMs: SLOW_TMUX_MS });
  if (status !== 0) throw new Error(`tmux failed: ${stderr.trim()}`);
  return stdout.trim();
}
