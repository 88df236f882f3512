import { PassThrough, Writable } from "node:stream";
import type { V1Pod, V1Status } from "@kubernetes/client-node";
import { NO_REPOSITORY } from "@/lib/backends/git/machines/remote-scripts";
import type { RemoteExec } from "@/lib/backends/git/remote-disk";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import type { ProcessDetail } from "../contract";
import { COLUMNS, ROWS } from "../streams/screen";
import type { Attachment, AttachmentEvents } from "../streams/terminal";
import type { Api } from "./api";
import { addressOf, containerOf, isRunning } from "./pods";

const SEED_LINES = 300;
const MAX_LOG_BYTES = 2 ** 20;
const LIST_MS = 3000;
const PAGE_BYTES = 4096;

/** The API server accepts an exec even if the node is silent, so each command first shows that it has begun. */
const GREETING = ["sh", "-c", 'echo >&2; exec "$@"', "sh"];
const GREETING_MS = 5000;

function sink(onChunk: (chunk: Buffer) => void): Writable {
  return new Writable({
    write(chunk, _, done) {
      onChunk(chunk);
      done();
    },
  });
}

export async function readLog(api: Api, pod: V1Pod, tailLines: number): Promise<Buffer> {
  const query = {
    ...addressOf(pod),
    container: containerOf(pod).name,
    tailLines,
    limitBytes: MAX_LOG_BYTES,
  };
  return Buffer.from(String((await api.call(({ core }) => core.readNamespacedPodLog(query))) ?? ""));
}

/** Its log, or for a container with a terminal, that terminal. */
export async function attach(
  api: Api,
  pod: V1Pod,
  { onOutput, onClose }: AttachmentEvents,
): Promise<Attachment> {
  const { namespace, name } = addressOf(pod);
  const { name: container, tty, stdin, stdinOnce, command = [], args = [] } = containerOf(pod);
  const isShell = isInteractiveShell([...command, ...args]);
  // Detaching would close the input of a container that takes only one writer.
  if (!tty || !stdin || stdinOnce) {
    const output = sink(onOutput).on("close", onClose).on("unpipe", onClose);
    const request = await api.call(({ library, config }) =>
      new library.Log(config).log(namespace, name, container, output, {
        follow: true,
        tailLines: SEED_LINES,
      }),
    );
    return { write: null, isShell, close: () => request.abort() };
  }
  // Attached before its log is read, so that a line in between may show twice but is never lost.
  let early: Buffer[] | null = [];
  const output = Object.assign(
    sink((chunk) => (early ? early.push(chunk) : onOutput(chunk))),
    { columns: COLUMNS, rows: ROWS },
  );
  const input = new PassThrough();
  const socket = await api.call(({ library, config }) =>
    new library.Attach(config).attach(namespace, name, container, output, null, input, true),
  );
  socket.on("close", onClose).on("error", onClose);
  for (const chunk of [await readLog(api, pod, SEED_LINES).catch(() => Buffer.alloc(0)), ...early])
    onOutput(chunk);
  early = null;
  return { write: (text) => void input.write(text), isShell, close: () => socket.terminate() };
}

export function execIn(api: Api, findPod: () => Promise<V1Pod | undefined>): RemoteExec {
  return async (command, stdout, abort) => {
    const pod = await findPod();
    // It has no files yet.
    if (pod?.status?.phase === "Pending") return { status: NO_REPOSITORY, stderr: "" };
    if (!pod || !isRunning(pod)) throw new Error("it has no Pod that runs");
    const { namespace, name } = addressOf(pod);
    let stderr = "";
    let outcome: V1Status | undefined;
    const output = sink((chunk) => {
      if (stdout.write(chunk) || !connection || connection.isPaused) return;
      connection.pause();
      stdout.once("drain", () => connection?.resume());
    });
    const errors = sink((chunk) => {
      stderr = (stderr + chunk).slice(-2000);
    });
    let connection: Awaited<ReturnType<typeof open>> | undefined;
    let onEnd = (): void => {};
    const ended = new Promise<void>((resolve) => {
      onEnd = resolve;
    });
    const open = () =>
      api.call(({ library, config }) =>
        new library.Exec(config).exec(
          namespace,
          name,
          containerOf(pod).name,
          [...GREETING, ...command],
          output,
          errors,
          null,
          false,
          (status) => {
            outcome = status;
            onEnd();
          },
        ),
      );
    connection = await open();
    connection.on("close", onEnd).on("error", onEnd);
    abort.addEventListener("abort", onEnd);
    const silence = setTimeout(() => stderr || onEnd(), GREETING_MS);
    if (!abort.aborted) await ended;
    clearTimeout(silence);
    connection.terminate();
    abort.throwIfAborted();
    if (!outcome) throw new Error(stderr ? "the connection to its Pod was cut" : "its node does not answer");
    const code = outcome.details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
    return {
      status: outcome.status === "Success" ? 0 : Number(code ?? 1),
      stderr: stderr.trim() || (outcome.message ?? ""),
    };
  };
}

/** From lines of /proc/PID/stat, after one that holds the reader's own pid. */
export function parseProcesses(output: string, start: string): ProcessDetail[] {
  const [own, ...lines] = output.split("\n");
  return lines.flatMap((line) => {
    const [, pid, name = "", state, rest = ""] = line.match(/^(\d+) \((.*)\) (\S) (.*)$/s) ?? [];
    const fields = rest.split(" ").map(Number);
    if (!pid || pid === own || state === "Z") return [];
    return {
      pid: Number(pid),
      parentPid: fields[0] ?? 0,
      start,
      name,
      commandLine: name,
      state: "running",
      memoryBytes: (fields[20] ?? 0) * PAGE_BYTES,
      ports: [],
    };
  });
}

/** The Pod's processes, with the pids that they have inside it. Where exec fails, each container is listed as one. */
export async function processesOf(api: Api, pod: V1Pod): Promise<ProcessDetail[]> {
  const start = pod.metadata?.uid ?? "";
  let output = "";
  const collector = sink((chunk) => {
    output = (output + chunk).slice(0, MAX_LOG_BYTES);
  });
  // In the node's own namespace, /proc would show the whole node.
  if (!pod.spec?.hostPID)
    await execIn(api, async () => pod)(
      ["sh", "-c", "echo $$; exec cat /proc/[0-9]*/stat"],
      collector,
      AbortSignal.timeout(LIST_MS),
    ).catch(() => {});
  const found = parseProcesses(output, start);
  const unseen = (pod.spec?.containers ?? []).filter(
    ({ name }) => found.length === 0 || name !== containerOf(pod).name,
  );
  return [
    ...found,
    ...unseen.map(({ name }) => ({
      pid: 1,
      parentPid: 0,
      start: `${start}/${name}`,
      name,
      commandLine: name,
      state: "running",
      memoryBytes: 0,
      ports: [],
    })),
  ];
}
