import type { Command } from "commander";
import { CurfewError } from "@/lib/util/errors";
import { oneLine } from "@/lib/util/terminal-text";
import { type CommonFlags, refuseDryRun, withCommonFlags, withExamples } from "../flags";
import { answer, print, printTable, yellow } from "../output";
import { type InstallOptions, installService, planService, uninstallService } from "../service/install";
import { launchd } from "../service/launchd";
import type { ServiceManager } from "../service/manager";
import { type ServiceState, type ServiceStatus, statusOf } from "../service/status";
import { systemd } from "../service/systemd";
import { parseHost, parsePort } from "./serve";

const WORDS: Record<ServiceState, string> = {
  "not-installed": "The service is not installed. `curfew service install` sets it up.",
  stopped: "The service is installed, and stopped. `curfew service install` starts it.",
  starting: "The service is starting.",
  waiting:
    "The service is waiting: another `curfew serve` has its home. It takes over when you stop that one.",
  running: "The service is running. `curfew open` gives a sign-in link.",
  failing: "The service fails to start, and keeps trying.",
};

function serviceManager(): ServiceManager {
  if (process.platform === "darwin") return launchd();
  if (process.platform === "linux") return systemd();
  throw new CurfewError(
    "FAILED_PRECONDITION",
    "Curfew can set itself up only with systemd or launchd.",
    "Have your own init run `curfew serve --managed`.",
  );
}

async function describe(service: ServiceStatus): Promise<void> {
  const { state, cause, installed, url, pid, home, file, enabled, lingers, logs, warnings } = service;
  print(oneLine([WORDS[state], cause].filter(Boolean).join(" ")));
  if (!installed) return;
  const starts = enabled ? (lingers ? "at boot" : "at login") : "only by hand";
  const facts = { Address: url, Process: pid, Home: home, File: file, Starts: starts, Logs: logs };
  await printTable(
    Object.entries(facts).flatMap(([name, value]) => (value ? [[`  ${name}`, String(value)]] : [])),
  );
  for (const warning of warnings) print(`${yellow("!")} ${oneLine(warning)}`);
}

async function install(packageRoot: string, flags: CommonFlags & InstallOptions): Promise<void> {
  const manager = serviceManager();
  if (flags.dryRun) {
    const { definition } = await planService(manager, packageRoot, flags);
    const env = {
      ...definition.env,
      ...(definition.env.CURFEW_DATABASE_URL && { CURFEW_DATABASE_URL: "(hidden)" }),
    };
    const plan = { file: manager.file, text: manager.render({ ...definition, env }) };
    return answer(flags, plan, ({ file, text }) =>
      print(`Would write ${oneLine(file)}:\n\n${text.trimEnd()}`),
    );
  }
  const service = await installService(manager, packageRoot, flags);
  const isFine = ["running", "waiting", ...(flags.wait ? [] : ["starting"])].includes(service.state);
  process.exitCode = isFine ? 0 : 1;
  await answer(flags, { service }, () => describe(service));
}

async function status(flags: CommonFlags): Promise<void> {
  const service = await statusOf(serviceManager());
  await answer(flags, { service }, () => describe(service));
}

async function uninstall(flags: CommonFlags): Promise<void> {
  const manager = serviceManager();
  const removed = await uninstallService(manager);
  await answer(flags, { removed, service: await statusOf(manager) }, () =>
    print(
      removed
        ? "The service is stopped and removed. Your agents keep running, and Curfew's home stays."
        : "The service is not installed.",
    ),
  );
}

export function addServiceCommands(program: Command, packageRoot: string): void {
  const service = program
    .command("service")
    .description("run Curfew as a user service, with systemd or launchd");
  withExamples(service, "curfew service install", "curfew service status --json");
  withCommonFlags(service.command("install"), "dryRun")
    .description("set it up with this shell's PATH and home, and start it")
    .option("--port <port>", "default: the one that it last had, or 4747", parsePort)
    .option("--host <address>", "default: the service's present one, or 127.0.0.1", parseHost)
    .option("--no-linger", "do not ask systemd to keep it running after you log out")
    .option("--force", "replace a service that was set up by hand, or for another home or database")
    .action((flags) => install(packageRoot, flags));
  withCommonFlags(service.command("status"))
    .description("say whether it is installed and running")
    .action(status);
  refuseDryRun(withCommonFlags(service.command("uninstall")))
    .description("stop and remove it; agents keep running")
    .action(uninstall);
}
