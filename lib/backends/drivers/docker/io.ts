import type { Duplex, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type Docker from "dockerode";
import type { RemoteExec } from "@/lib/backends/git/remote-disk";
import { isInteractiveShell } from "@/lib/backends/processes/shells";
import { COLUMNS, ROWS } from "../streams/screen";
import type { Attachment, AttachmentEvents } from "../streams/terminal";
import { inspectContainer } from "./containers";
import { type Engine, unless } from "./engine";

const SEED_LINES = 300;
const MAX_LOG_BYTES = 2 ** 20;
const FRAME_HEADER_BYTES = 8;

/** Without a terminal, output comes in frames that say which stream each is from. This waits for a slow reader. */
export async function* framesOf(
  stream: AsyncIterable<Buffer>,
): AsyncGenerator<{ isError: boolean; bytes: Buffer }> {
  let pending = Buffer.alloc(0);
  for await (const chunk of stream) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= FRAME_HEADER_BYTES) {
      const end = FRAME_HEADER_BYTES + pending.readUInt32BE(4);
      if (pending.length < end) break;
      yield { isError: pending[0] === 2, bytes: pending.subarray(FRAME_HEADER_BYTES, end) };
      pending = pending.subarray(end);
    }
  }
}

async function pump(
  stream: AsyncIterable<Buffer>,
  hasTerminal: boolean,
  onOutput: (chunk: Buffer) => void,
): Promise<void> {
  if (hasTerminal) for await (const chunk of stream) onOutput(chunk);
  else for await (const { bytes } of framesOf(stream)) onOutput(bytes);
}

/** The end of its log. Empty where the engine keeps none. */
export async function readLog(
  engine: Engine,
  { Id, Config, State }: Docker.ContainerInspectInfo,
  lines: number,
): Promise<Buffer> {
  let log = Buffer.alloc(0);
  const since = Math.max(0, Date.parse(State.StartedAt) / 1000 - 1);
  await engine
    .call(async (docker) => {
      // dockerode would read a log that is not followed into memory whole, and parse it as JSON.
      const stream = await new Promise<Readable>((resolve, reject) =>
        docker.modem.dial(
          {
            path: `/containers/${Id}/logs?`,
            method: "GET",
            isStream: true,
            statusCodes: { 200: true },
            options: { stdout: true, stderr: true, tail: lines, since },
          },
          (error, answer) => (error ? reject(error) : resolve(answer as Readable)),
        ),
      );
      await pump(stream, Config.Tty, (chunk) => {
        log = Buffer.concat([log, chunk]).subarray(-MAX_LOG_BYTES);
      });
    })
    .catch(unless(404, 409, 500, 501));
  return log;
}

export async function attach(
  engine: Engine,
  container: Docker.ContainerInspectInfo,
  { onOutput, onClose }: AttachmentEvents,
): Promise<Attachment> {
  const { Id, Config, Path, Args, State } = container;
  if (State.Running) onOutput(await readLog(engine, container, SEED_LINES));
  // Detaching would close the input of a container that takes only one writer and has no terminal.
  const stdin = Config.OpenStdin && (Config.Tty || !Config.StdinOnce);
  const stream = await engine.call(
    (docker) =>
      new Promise<Duplex>((resolve, reject) =>
        // dockerode's own attach sends its options as a body, which the container would get as input.
        // The modem drops the last character of the path, and without a `file` sends an empty chunk.
        docker.modem.dial(
          {
            path: `/containers/${Id}/attach?stream=1&stdout=1&stderr=1&stdin=${Number(stdin)}&`,
            method: "POST",
            isStream: true,
            hijack: true,
            file: Buffer.alloc(0),

            statusCodes: { 200: true },
          },
          (error, answer) => (error ? reject(error) : resolve(answer as Duplex)),
        ),
      ),
  );
  pump(stream, Config.Tty, onOutput).then(onClose, onClose);
  return {
    write: stdin ? (text) => void stream.write(Config.Tty ? text : text.replaceAll("\r", "\n")) : null,
    isShell: isInteractiveShell([Path, ...Args]),
    close: () => stream.destroy(),
  };
}

export function resize(engine: Engine, id: string): Promise<unknown> {
  return engine
    .call((docker) => docker.getContainer(id).resize({ h: ROWS, w: COLUMNS }))
    .catch(unless(404, 409, 500));
}

export function execIn(engine: Engine, findId: () => Promise<string | null>): RemoteExec {
  return async (Cmd, stdout, abort) => {
    const id = await findId();
    const state = id && (await inspectContainer(engine, id))?.State;
    if (!id || !state) throw new Error("its container has been removed");
    if (!state.Running || state.Paused)
      throw new Error(`its container is ${state.Status}, so nothing can be run in it`);
    const exec = await engine.call((docker) =>
      docker.getContainer(id).exec({ Cmd, AttachStdout: true, AttachStderr: true }),
    );
    const stream = await engine.call(() => exec.start({}));
    let stderr = "";
    await pipeline(
      stream,
      async function* (source: AsyncIterable<Buffer>) {
        for await (const { isError, bytes } of framesOf(source))
          if (isError) stderr = (stderr + bytes).slice(-2000);
          else yield bytes;
      },
      stdout,
      { end: false, signal: abort },
    );
    return { status: (await engine.call(() => exec.inspect())).ExitCode ?? 1, stderr };
  };
}
