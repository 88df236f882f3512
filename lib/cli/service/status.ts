import fs from "node:fs";
import { resolveHome } from "@/lib/config/home";
import { readIfPresent } from "@/lib/util/files";
import { type Installed, installedIn } from "./definition";
import type { ServiceManager, ServiceProcess } from "./manager";
import { readReport } from "./report";

export type ServiceState = "not-installed" | "stopped" | "starting" | "waiting" | "running" | "failing";

/** What `--json` prints. It may gain fields. */
export interface ServiceStatus {
  manager: ServiceManager["name"];
  file: string;
  installed: boolean;
  /** It starts at the next login or boot. */
  enabled: boolean;
  state: ServiceState;
  /** Why it is failing. */
  cause: string | null;
  pid: number | null;
  url: string | null;
  home: string | null;
  lingers: boolean | null;
  logs: string;
  warnings: string[];
}

function progressOf(
  { state, pid }: ServiceProcess,
  installed: Installed | null,
): Pick<ServiceStatus, "state" | "cause" | "url"> {
  const bare = { cause: null, url: null };
  if (state === "stopped") return { ...bare, state };
  // A unit that someone wrote runs a server that makes no report.
  if (!installed) return { ...bare, state: state === "active" ? "running" : "failing" };
  const report = readReport(installed.home);
  if (report?.state === "failed") return { ...bare, state: "failing", cause: report.cause };
  if (state === "restarting") return { ...bare, state: "failing" };
  if (report?.pid !== pid) return { ...bare, state: "starting" };
  return { ...bare, state: report.state, url: report.state === "running" ? report.url : null };
}

function warningsOf(manager: ServiceManager, installed: Installed | null, lingers: boolean | null): string[] {
  const missing = installed && [installed.node, installed.program].find((file) => !fs.existsSync(file));
  const { root } = resolveHome();
  return [
    !installed && "`curfew service install` did not write this service's file.",
    missing && `${missing} is gone, so the service cannot start again. Run \`curfew service install\`.`,
    installed?.program.includes("/_npx/") &&
      "It runs from npx's cache, which may be emptied. Install Curfew, and then the service again.",
    installed &&
      installed.home !== root &&
      `The service has another home than this shell, whose home is ${root}.`,
    !lingers &&
      (manager.name === "launchd"
        ? "It stops when you log out of this Mac."
        : `Lingering ${lingers === null ? "could not be checked. Without it" : "is off, so"} the service and the agents that it started end when you log out. Run \`loginctl enable-linger\`.`),
  ].filter((warning) => typeof warning === "string");
}

export async function statusOf(manager: ServiceManager): Promise<ServiceStatus> {
  const { name, file, logs } = manager;
  const text = readIfPresent(file);
  const about = { manager: name, file, installed: text !== null, logs };
  if (text === null) {
    const nothing = { cause: null, pid: null, url: null, home: null, lingers: null };
    return { ...about, enabled: false, state: "not-installed", ...nothing, warnings: [] };
  }
  await manager.requireAvailable();
  const installed = installedIn(text);
  const [found, lingers] = await Promise.all([manager.inspect(), manager.lingers()]);
  return {
    ...about,
    enabled: found.startsByItself,
    ...progressOf(found, installed),
    pid: found.pid,
    home: installed?.home ?? null,
    lingers,
    warnings: warningsOf(manager, installed, lingers),
  };
}
