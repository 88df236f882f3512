import { batched } from "@/lib/util/batched";
import { chunks } from "@/lib/util/collections";
import { chain, tmux } from "./client";
import { findPane, IDENTITY_FORMAT, identityOf, NO_SESSIONS, reachServer, type TmuxHandle } from "./panes";

/** tmux refuses a command line above about 15 kB. */
const CLOSES_PER_CALL = 100;

/** The server itself checks that each is still the same dead pane, so nothing can slip in between. */
const closeTogether = batched(async (socket: string, handles: TmuxHandle[]): Promise<boolean[]> => {
  const close = (handle: TmuxHandle): string[] => [
    "if-shell",
    "-F",
    "-t",
    handle.paneId,
    `#{==:${IDENTITY_FORMAT} #{pane_dead},${identityOf(handle)} 1}`,
    `kill-pane -t ${handle.paneId}`,
  ];
  const areGone: boolean[] = [];
  for (const some of chunks(handles, CLOSES_PER_CALL)) {
    const list = ["list-panes", "-a", "-F", IDENTITY_FORMAT];
    const { status, stdout, stderr } = await tmux(socket, chain([...some.map(close), list]));
    const left = new Set(stdout.split("\n"));
    const isListed = status === 0 || stderr.includes(NO_SESSIONS);
    areGone.push(...some.map((handle) => isListed && !left.has(identityOf(handle))));
  }
  return areGone;
});

/** Closes the run's pane if its process has ended. True once that pane is known to be gone. */
export async function closeDeadPane(handle: TmuxHandle): Promise<boolean> {
  if (!(await reachServer(handle))) return true;
  return (await closeTogether(handle.socket, handle).catch(() => false)) || (await findPane(handle)) === null;
}
