import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { text } from "node:stream/consumers";
import { RemoteDisk } from "../../lib/backends/git/remote-disk";
import type { Sandbox } from "./sandbox";

export function put(directory: string, name: string, content = "text\n"): void {
  fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
  fs.writeFileSync(path.join(directory, name), content);
}

/** The scripts that a container or a host gets, run by this machine's `sh`. */
export function remoteDiskIn(box: Sandbox, directory: string, user = {}): RemoteDisk {
  return new RemoteDisk({
    id: directory,
    directory,
    rescues: box.directory(),
    async exec([program, ...args], stdout, signal) {
      const child = spawn(program, args, {
        env: box.env,
        signal,
        stdio: ["ignore", "pipe", "pipe"],
        ...user,
      });
      child.stdout.pipe(stdout, { end: false });
      const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "close")]);
      return { status, stderr };
    },
  });
}
