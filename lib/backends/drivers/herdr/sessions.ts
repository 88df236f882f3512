import type { Launch } from "@/lib/backends/processes/launch";
import { CurfewError } from "@/lib/util/errors";
import { ask, sessionNameOf } from "./client";

/** The socket of the session that the launch names, or else of any that answers. */
export async function socketFor(sockets: string[], { session }: Launch): Promise<string> {
  if (!session) return (await firstAnswering(sockets)).socket;
  const own = sockets.filter((socket) => sessionNameOf(socket) === session.server);
  if (own.length > 0) return (await firstAnswering(own)).socket;
  throw new CurfewError(
    "UNAVAILABLE",
    `The Herdr session ${session.server}, where its tool looks for it, is not running.`,
    "Start that session, and try again.",
  );
}

export async function firstAnswering(
  sockets: string[],
): Promise<{ socket: string; version: string; protocol: number }> {
  let failure: unknown = new CurfewError(
    "UNAVAILABLE",
    "No Herdr socket was found.",
    "Start Herdr, or set the backend's `socket`.",
  );
  for (const socket of sockets) {
    try {
      return { socket, ...(await ask(socket, "ping")) };
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}
