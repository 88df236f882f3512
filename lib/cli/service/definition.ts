// What the service runs. A service manager has none of the shell's environment, so all of it is spelt out.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { resolveHome } from "@/lib/config/home";
import { unique } from "@/lib/util/collections";
import { CurfewError } from "@/lib/util/errors";
import { findProgram } from "@/lib/util/files";

export interface Definition {
  home: string;
  host: string;
  port: number;
  node: string;
  program: string;
  env: Record<string, string>;
}

/** What a service's file says of itself. It has the variables' names, not their values. */
export type Installed = Omit<Definition, "env"> & { variables: string[] };

/** What the server, its backends and the agent CLIs are found by. No API key, and nothing that dies with a login. */
const CARRIED = new RegExp(
  `^(${[
    "SHELL|LANG|LC_(ALL|CTYPE|COLLATE|MESSAGES|NUMERIC|TIME)|TZ|TMUX_TMPDIR|XDG_(CONFIG|DATA|STATE|CACHE)_HOME",
    "CURFEW_(DATABASE_URL|CONTAINMENT|LOG_LEVEL|INSPECTOR)|PGSSL(MODE|ROOTCERT|CERT|KEY)|NODE_EXTRA_CA_CERTS",
    "DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH)|KUBECONFIG|HERDR_SOCKET_PATH|OVERDECK_(HOME|TMUX_SOCKET_NAME)",
    "CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_HOME",
  ].join("|")})$`,
);
/** The service has another working directory. */
const IS_PATH = /_(HOME|DIR|TMPDIR|PATH|CERTS)$|^(DOCKER_CONFIG|PGSSL(ROOTCERT|CERT|KEY))$/;
/** Folders that a shell or npm adds for as long as it runs. */
const PASSING = /\/fnm_multishells\/|\/node_modules\/\.bin$|\/node-gyp-bin$/;

const MARK = "curfew-service:";

/** A link on PATH, such as Homebrew's, outlives an upgrade of Node, and the file behind it does not. */
function lastingNode(searchPath: string): string {
  const linked = findProgram("node", searchPath, "/");
  return linked && fs.realpathSync(linked) === fs.realpathSync(process.execPath) ? linked : process.execPath;
}

function carriedVariables(): [string, string][] {
  return Object.entries(process.env)
    .filter((entry): entry is [string, string] => CARRIED.test(entry[0]) && Boolean(entry[1]))
    .map(([name, value]): [string, string] => {
      if (name === "KUBECONFIG") return [name, value.replace(/[^:]+/g, (file) => path.resolve(file))];
      return [name, IS_PATH.test(name) ? path.resolve(value) : value];
    })
    .sort();
}

export function defineService(
  packageRoot: string,
  { host, port }: Pick<Definition, "host" | "port">,
): Definition {
  const home = resolveHome().root;
  const folders = (process.env.PATH ?? "/usr/local/bin:/usr/bin:/bin")
    .split(":")
    .filter((folder) => path.isAbsolute(folder) && !PASSING.test(folder));
  const node = lastingNode(folders.join(":"));
  const env = {
    PATH: unique([...folders, path.dirname(node)]).join(":"),
    HOME: os.homedir(),
    CURFEW_HOME: home,
    ...Object.fromEntries(carriedVariables()),
  };
  const program = path.join(packageRoot, "bin", "curfew.js");
  for (const [name, value] of Object.entries({ ...env, "The host": host, "Curfew's own path": program }))
    if (/\p{Cc}/u.test(value))
      throw new CurfewError(
        "INVALID_ARGUMENT",
        `${name} holds a line break or a control character.`,
        "Correct it and try again. Nothing was changed.",
      );
  return { home, host, port, node, program, env };
}

export function commandOf({ node, program, host, port }: Definition): string[] {
  return [node, program, "serve", "--managed", `--host=${host}`, `--port=${port}`];
}

/** For a comment in the service's file. Base64 needs no escaping in either format. */
export function markOf({ env, ...rest }: Definition): string {
  const installed: Installed = { ...rest, variables: Object.keys(env) };
  return MARK + Buffer.from(JSON.stringify(installed)).toString("base64");
}

/** Null for a file that `curfew service install` did not write. */
export function installedIn(text: string): Installed | null {
  const encoded = text.match(new RegExp(`${MARK}([A-Za-z0-9+/=]+)`))?.[1];
  try {
    return JSON.parse(Buffer.from(encoded ?? "", "base64").toString());
  } catch {
    return null;
  }
}
