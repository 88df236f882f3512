import { readClientFile } from "@/lib/config/client-file";
import { resolveHome } from "@/lib/config/home";
import { CurfewError } from "@/lib/util/errors";
import { readIfPresent, writePrivateFile } from "@/lib/util/files";
import { pollUntil } from "@/lib/util/wait";
import { type Definition, defineService, type Installed, installedIn } from "./definition";
import type { ServiceManager } from "./manager";
import { clearReport, readReport } from "./report";
import { type ServiceStatus, statusOf } from "./status";

export interface InstallOptions {
  host?: string;
  port?: number;
  force?: boolean;
  linger: boolean;
  wait: boolean;
}

const DEFAULTS = { host: "127.0.0.1", port: 4747 };
const START_MS = 60_000;

/** Agents that already run call Curfew at the port that it had. */
function lastPort(): number | undefined {
  const url = readClientFile(resolveHome())?.url;
  return (url && URL.canParse(url) && Number(new URL(url).port)) || undefined;
}

function whyNotReplace(file: string, previous: Installed | null, { home, env }: Definition): string | null {
  if (!previous) return `${file} is there, and \`curfew service install\` did not write it.`;
  if (previous.home !== home) return `The service is installed for another home, ${previous.home}.`;
  if (previous.variables.includes("CURFEW_DATABASE_URL") && !env.CURFEW_DATABASE_URL)
    return "The service uses PostgreSQL, and this shell has no CURFEW_DATABASE_URL.";
  return null;
}

/** Throws whatever would keep it from being installed. Changes nothing. */
export async function planService(
  manager: ServiceManager,
  packageRoot: string,
  { host, port, force }: InstallOptions,
): Promise<{ definition: Definition; dropped: string[] }> {
  (await import("@/lib/config/config")).loadConfig(resolveHome());
  const text = readIfPresent(manager.file);
  const previous = text === null ? null : installedIn(text);
  const definition = defineService(packageRoot, {
    host: host ?? previous?.host ?? DEFAULTS.host,
    port: port ?? previous?.port ?? lastPort() ?? DEFAULTS.port,
  });
  const obstacle = text !== null && !force && whyNotReplace(manager.file, previous, definition);
  if (obstacle)
    throw new CurfewError("CONFLICT", obstacle, "Add --force to replace it. Nothing was changed.");
  return { definition, dropped: previous?.variables.filter((name) => !(name in definition.env)) ?? [] };
}

/** Safe to repeat. The server restarts only if something about it has changed, or it is failing. */
export async function installService(
  manager: ServiceManager,
  packageRoot: string,
  options: InstallOptions,
): Promise<ServiceStatus> {
  const { definition, dropped } = await planService(manager, packageRoot, options);
  await manager.requireAvailable();
  const text = manager.render(definition);
  const previous = readIfPresent(manager.file);
  const restart = previous !== text || !["running", "waiting"].includes((await statusOf(manager)).state);
  // It may hold the database's password.
  writePrivateFile(manager.file, text);
  if (readReport(definition.home)?.state === "failed") clearReport(definition.home);
  await manager.start({ restart }).catch((error) => {
    // Otherwise the next try would take the old server for an up-to-date one.
    if (previous !== null) writePrivateFile(manager.file, previous);
    throw error;
  });
  if (options.linger && !(await manager.lingers())) await manager.tryToLinger();

  const hasSettled = async (): Promise<boolean> => (await statusOf(manager)).state !== "starting";
  if (options.wait) await pollUntil(hasSettled, { timeoutMs: START_MS });
  const status = await statusOf(manager);
  if (dropped.length > 0)
    status.warnings.push(`It no longer has ${dropped.join(", ")}, which this shell lacks.`);
  return status;
}

/** Leaves the home, the agents and lingering as they are. Returns false if there was no service. */
export async function uninstallService(manager: ServiceManager): Promise<boolean> {
  const text = readIfPresent(manager.file);
  if (text === null) return false;
  const installed = installedIn(text);
  if (!installed)
    throw new CurfewError(
      "CONFLICT",
      `\`curfew service install\` did not write ${manager.file}.`,
      "Remove it yourself, or first replace it with `curfew service install --force`.",
    );
  await manager.requireAvailable();
  await manager.remove();
  clearReport(installed.home);
  return true;
}
