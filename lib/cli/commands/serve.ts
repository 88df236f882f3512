import { type Command, InvalidArgumentError } from "commander";
import { resolveHome } from "@/lib/config/home";
import { LINK_LIFETIME_MINUTES } from "@/lib/model/link-lifetime";
import type { RunningServer } from "@/lib/server/serve";
import { explain, messageOf } from "@/lib/util/errors";
import { Client } from "../client";
import { type CommonFlags, refuseDryRun, withCommonFlags } from "../flags";
import { answer, bold, dim, print, printJson } from "../output";
import { hasTerminal } from "../prompt";
import { writeReport } from "../service/report";

interface BrowserFlags extends CommonFlags {
  browser: boolean;
}

interface ServeFlags extends BrowserFlags {
  host: string;
  port: number;
  demo?: boolean;
  managed?: boolean;
}

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
}

export function parseHost(text: string): string {
  // Node takes an empty host to mean every interface.
  if (text.trim() === "") throw new InvalidArgumentError("Give an address, such as 127.0.0.1.");
  return text.replace(/^\[(.*)\]$/, "$1");
}

function isOnDesktop(): boolean {
  const { DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME, SSH_CONNECTION } = process.env;
  return (
    !SSH_CONNECTION && Boolean(process.platform === "darwin" || DISPLAY || WAYLAND_DISPLAY || WSL_DISTRO_NAME)
  );
}

/** A link works once, so the browser gets its own and the printed one stays valid. */
async function offerLink(url: string, flags: BrowserFlags, newLink: () => Promise<string>): Promise<void> {
  print(`Sign in with this link. It works once, for ${LINK_LIFETIME_MINUTES} minutes:\n\n  ${bold(url)}\n`);
  if (!flags.browser || !hasTerminal() || !isOnDesktop()) return;
  try {
    const { default: openBrowser } = await import("open");
    await openBrowser(await newLink());
  } catch (error) {
    print(dim(`The browser could not be opened (${messageOf(error)}).`));
  }
}

/** Under a service manager it waits for a server that someone started by hand, and records how its start went. */
async function startManaged(start: () => Promise<RunningServer>): Promise<RunningServer> {
  const home = resolveHome();
  try {
    const { untilHomeIsFree } = await import("@/lib/server/await-home");
    await untilHomeIsFree(home, () => writeReport(home.root, { state: "waiting" }));
    const server = await start();
    writeReport(home.root, { state: "running", url: server.url });
    return server;
  } catch (error) {
    writeReport(home.root, { state: "failed", cause: explain(error) });
    throw error;
  }
}

async function runServer(packageRoot: string, flags: ServeFlags): Promise<void> {
  const { host, port, demo = false } = flags;
  const onStage = (text: string): void => void (flags.json || print(`${text}…`));
  const start = async (): Promise<RunningServer> =>
    (await import("@/lib/server/serve")).serve({ host, port, demo, packageRoot, onStage });
  const server = await (flags.managed ? startManaged(start) : start());

  let isStopping = false;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      // npm passes on a signal that the terminal has already sent.
      if (isStopping) return;
      isStopping = true;
      server.stop().then(
        () => process.exit(0),
        (error) => {
          console.error(error);
          process.exit(1);
        },
      );
    });
  }

  // Its output goes to a log, which is no place for a link that signs in as an admin.
  if (flags.managed)
    return answer(flags, { url: server.url }, ({ url }) => print(`Curfew is running at ${url}.`));
  const url = await server.newSignInLink();
  if (flags.json) return printJson({ url });
  print(`Curfew is running at ${server.url}. Stopping it leaves your agents running.`);
  await offerLink(url, flags, server.newSignInLink);
}

async function open(flags: BrowserFlags): Promise<void> {
  const client = new Client();
  const newLink = async (): Promise<string> => (await client.call("POST /sign-in-links")).url;
  await answer(flags, { url: await newLink() }, ({ url }) => offerLink(url, flags, newLink));
}

export function addServeCommands(program: Command, packageRoot: string): void {
  const browserCommand = (name: string): Command =>
    refuseDryRun(withCommonFlags(program.command(name))).option("--no-browser", "do not open a browser");
  browserCommand("serve")
    .description("run the dashboard and the supervisor")
    .option("--port <port>", "0 picks a free one", parsePort, 4747)
    .option("--host <address>", "the address to listen on", parseHost, "127.0.0.1")
    .option("--demo", "start a fleet of demo agents, which ends with the server")
    .option("--managed", "for a service manager: wait until the home is free, and print no sign-in link")
    .action((flags: ServeFlags) => runServer(packageRoot, flags));
  browserCommand("open").description("print a new one-time sign-in link").action(open);
}
