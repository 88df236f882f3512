// Curfew avoids ssh's connection sharing (ControlMaster). The user's master may have hung, and a master of Curfew's
// would take the user's sessions down whenever Curfew reconnects.

import os from "node:os";
import path from "node:path";
import { messageOf } from "@/lib/util/errors";
import { writePrivateFile } from "@/lib/util/files";
import type { SshSettings } from "./settings";

const REFUSED_LOGIN = /Permission denied|Too many authentication failures/;
const WENT_SILENT = /banner exchange|stopped answering/;

export function sshArguments({ config }: SshSettings): string[] {
  return config ? ["-F", config] : [];
}

/** A jump host's ssh inherits the config file but no `-o` options, so sharing is turned off in a file. */
function writeUnsharedConfig({ config }: SshSettings, file: string): void {
  const usual = (): string[] => [path.join(os.userInfo().homedir, ".ssh", "config"), "/etc/ssh/ssh_config"];
  const included = config ? [path.resolve("/", config)] : usual();
  const lines = ["ControlPath none", ...included.map((name) => `Include ${JSON.stringify(name)}`)];
  writePrivateFile(file, `${lines.join("\n")}\n`);
}

/** Calls `open` with ssh's arguments for an unshared connection. After some failures it tries once more with others. */
export async function byAnyRoute<Opened>(
  settings: SshSettings,
  configFile: string,
  open: (args: string[]) => Promise<Opened>,
): Promise<Opened> {
  try {
    return await open([...sshArguments(settings), "-o", "ControlPath=none"]);
  } catch (error) {
    const cause = messageOf(error);
    const insteadBy = (args: string[]): Promise<Opened> => open(args).catch(() => Promise.reject(error));
    // Where a login needs a password or a second factor, the user's connection is the only way in.
    if (REFUSED_LOGIN.test(cause)) return insteadBy([...sshArguments(settings), "-o", "ControlMaster=no"]);
    if (!WENT_SILENT.test(cause)) throw error;
    writeUnsharedConfig(settings, configFile);
    return insteadBy(["-F", configFile]);
  }
}
