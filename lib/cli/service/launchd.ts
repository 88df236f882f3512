import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CurfewError } from "@/lib/util/errors";
import { shellJoin } from "@/lib/util/shell";
import { pollUntil } from "@/lib/util/wait";
import { commandOf, type Definition, markOf } from "./definition";
import { attempt, causeOf, run, type ServiceManager } from "./manager";

const LABEL = "curfew";
const UNLOAD_MS = 30_000;

const escaped = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const string = (text: string): string => `<string>${escaped(text)}</string>`;

function render(definition: Definition, log: string): string {
  const variables = Object.entries(definition.env).map(
    ([name, value]) => `<key>${name}</key>${string(value)}`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by \`curfew service install\`, which replaces it. ${markOf(definition)} -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(LABEL)}
  <key>ProgramArguments</key>
  <array>
    ${commandOf(definition).map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${variables.join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <!-- Stopping or restarting signals the server alone, so the agents and their tmux server keep running. -->
  <key>AbandonProcessGroup</key><true/>
  <!-- Otherwise the agents would be throttled as background work. -->
  <key>ProcessType</key>${string("Interactive")}
  <key>StandardOutPath</key>${string(log)}
  <key>StandardErrorPath</key>${string(log)}
</dict>
</plist>
`;
}

export function launchd(): ServiceManager {
  const file = path.join(os.homedir(), "Library", "LaunchAgents", `${LABEL}.plist`);
  const log = path.join(os.homedir(), "Library", "Logs", "curfew.log");
  const domain = `gui/${process.getuid?.()}`;
  const target = `${domain}/${LABEL}`;
  const isLoaded = async (): Promise<boolean> => (await attempt("launchctl", ["print", target])).status === 0;

  async function unload(): Promise<void> {
    if (!(await isLoaded())) return;
    // It may return, even with an error, while the server is still stopping.
    const result = await attempt("launchctl", ["bootout", target]);
    if (await pollUntil(async () => !(await isLoaded()), { timeoutMs: UNLOAD_MS })) return;
    throw new CurfewError(
      "FAILED_PRECONDITION",
      `launchd did not stop the service (${causeOf(result)}).`,
      `\`launchctl print ${target}\` shows how things stand.`,
    );
  }

  return {
    name: "launchd",
    file,
    logs: shellJoin(["tail", log]),
    render: (definition) => render(definition, log),
    async requireAvailable() {
      const result = await attempt("launchctl", ["print", domain]);
      if (result.status === 0) return;
      throw new CurfewError(
        "FAILED_PRECONDITION",
        `launchd has no session for this user (${causeOf(result)}).`,
        "Log in on the Mac's own screen, and try again.",
      );
    },
    async inspect() {
      const { status, stdout } = await attempt("launchctl", ["print", target]);
      const pid = Number(stdout.match(/^\s*pid = (\d+)$/m)?.[1]) || null;
      const { stdout: disabled } = await attempt("launchctl", ["print-disabled", domain]);
      return {
        state: pid ? "active" : status === 0 && /last exit code = \d/.test(stdout) ? "restarting" : "stopped",
        pid,
        startsByItself: !new RegExp(`"${LABEL}" => (true|disabled)`).test(disabled),
      };
    },
    async start({ restart }) {
      fs.mkdirSync(path.dirname(log), { recursive: true });
      await run("launchctl", ["enable", target]);
      // launchd reads the file only when it loads the service.
      if (restart) await unload();
      if (!(await isLoaded())) await run("launchctl", ["bootstrap", domain, file]);
      await run("launchctl", ["kickstart", target]);
    },
    async remove() {
      await unload();
      fs.rmSync(file, { force: true });
    },
    // A launch agent lasts as long as the login.
    lingers: async () => false,
    tryToLinger: async () => {},
  };
}
