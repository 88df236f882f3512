import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CurfewError } from "@/lib/util/errors";
import { commandOf, type Definition, markOf } from "./definition";
import { attempt, causeOf, run, type ServiceManager } from "./manager";

const UNIT = "curfew.service";

/** `%` starts a specifier anywhere in a unit. */
const quoted = (text: string): string => `"${text.replace(/[\\"]/g, "\\$&").replaceAll("%", "%%")}"`;
/** `$` starts a variable, but only in a command. */
const argument = (text: string): string => quoted(text).replaceAll("$", () => "$$");

function render(definition: Definition): string {
  // systemd refuses a program whose own path has a quote or a backslash, but not an argument.
  const command = ["/bin/sh", "-c", 'exec "$@"', "curfew", ...commandOf(definition)];
  const variables = Object.entries(definition.env).map(
    ([name, value]) => `Environment=${quoted(`${name}=${value}`)}`,
  );
  return `# Written by \`curfew service install\`, which replaces it. Add to it with \`systemctl --user edit curfew\`.
# ${markOf(definition)}
[Unit]
Description=Curfew
# It keeps trying, as while its database is still starting.
StartLimitIntervalSec=0

[Service]
ExecStart=${command.map(argument).join(" ")}
SyslogIdentifier=curfew
${variables.join("\n")}
EnvironmentFile=-%h/.config/curfew.env
Restart=always
RestartSec=3
# Stopping or restarting signals the server alone, so the agents and their tmux server keep running.
KillMode=process
# An agent that runs out of memory must not take the server with it.
OOMPolicy=continue
# The agents would share one service's limit.
TasksMax=infinity
# Lets Curfew give each agent a cgroup.
Delegate=yes

[Install]
WantedBy=default.target
`;
}

const systemctl = (...args: string[]): Promise<string> => run("systemctl", ["--user", ...args]);

async function show(...names: string[]): Promise<Record<string, string | undefined>> {
  const listing = await systemctl("show", UNIT, `--property=${names.join()}`);
  return Object.fromEntries([...listing.matchAll(/^(\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]));
}

/** A drop-in may have changed it, and systemd's default ends all that the service ever started. */
async function requireSparesAgents(): Promise<void> {
  const { KillMode: mode = "process", LoadState } = await show("KillMode", "LoadState");
  if (mode === "process" || mode === "none" || LoadState === "not-found") return;
  throw new CurfewError(
    "FAILED_PRECONDITION",
    `The service has KillMode=${mode}, so stopping it would end its agents. It was left as it runs.`,
    "Remove that line, which `systemctl --user cat curfew` shows, and try again.",
  );
}

const user = (): string => String(process.getuid?.());

export function systemd(): ServiceManager {
  const configHome = process.env.XDG_CONFIG_HOME || path.join(os.homedir(), ".config");
  const file = path.resolve(configHome, "systemd", "user", UNIT);
  return {
    name: "systemd",
    file,
    logs: "journalctl --user -u curfew",
    render,
    async requireAvailable() {
      const result = await attempt("systemctl", ["--user", "show", "--property=Version"]);
      if (result.status === 0) return;
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `There is no systemd for this user here (${causeOf(result)}).`,
        "Log in as the user directly, not through su or sudo. Without systemd, have your own init run `curfew serve --managed`.",
      );
    },
    async inspect() {
      const unit = await show("ActiveState", "SubState", "MainPID", "UnitFileState");
      const pid = Number(unit.MainPID) || null;
      const isRestarting = unit.SubState?.startsWith("auto-restart") || unit.ActiveState === "failed";
      const state = pid ? "active" : isRestarting ? "restarting" : "stopped";
      return { state, pid, startsByItself: unit.UnitFileState === "enabled" };
    },
    async start({ restart }) {
      // By its path, because systemd may have another XDG_CONFIG_HOME than this shell.
      await systemctl("enable", file);
      await systemctl("daemon-reload");
      await requireSparesAgents();
      await systemctl(restart ? "restart" : "start", UNIT);
    },
    async remove() {
      await systemctl("daemon-reload");
      await requireSparesAgents();
      // It stops first: a unit whose file is gone has lost its KillMode. One that systemd never took up has nothing to stop.
      if ((await show("LoadState")).LoadState !== "not-found") {
        await systemctl("stop", UNIT);
        await systemctl("disable", UNIT);
      }
      fs.rmSync(file, { force: true });
      await systemctl("daemon-reload");
      await attempt("systemctl", ["--user", "reset-failed", UNIT]);
    },
    async lingers() {
      const { status, stdout } = await attempt("loginctl", ["show-user", user(), "--property=Linger"]);
      return status === 0 && stdout.includes("Linger=") ? stdout.includes("Linger=yes") : null;
    },
    async tryToLinger() {
      await attempt("loginctl", ["--no-ask-password", "enable-linger", user()]);
    },
  };
}
