// Curfew's connection must not depend on a shared one of the user's, which may have hung, nor become one, which
// Curfew would cut when it reconnects.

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

/** ssh hands a jump host's ssh its config file, and none of its options. */
function writeUnsharedConfig({ config }: SshSettings, file: string): void {
  const usual = (): string[] => [path.join(os.userInfo().homedir, ".ssh", "config"), "/etc/ssh/ssh_config"];
  const included = config ? [path.resolve("/", config)] : usual();
  const lines = ["ControlPath none", ...included.map((name) => `Include ${JSON.stringify(name)}`)];
  writePrivateFile(file, `${lines.join("\n")}\n`);
}

/** Calls `open` with ssh's arguments for a connection of Curfew's own, and again where another way may get through. */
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
