import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { BIN, Curfew } from "./curfew";
import { ROOT } from "./sandbox";

export const NOBODY = { uid: 65534, gid: 65534 };

/** The server, its commands, git and tmux all run as a user who has no rights and no cgroup. It takes root to make one. */
export class UnprivilegedCurfew extends Curfew {
  owner = NOBODY;

  constructor(options = {}) {
    super(options);
    this.env.CURFEW_CONTAINMENT = "portable";
    this.handOver();
    // A checkout in root's home is out of that user's reach.
    if (spawnSync("test", ["-r", BIN], NOBODY).status === 0) return;
    fs.cpSync(ROOT, `${this.root}/curfew`, {
      recursive: true,
      verbatimSymlinks: true,
      filter: (file) => !/\/\.git$|\/\.cache\/(?!agent-clis)/.test(file),
    });
    this.bin = `${this.root}/curfew/bin/curfew.js`;
    this.env.PATH = this.env.PATH.replaceAll(ROOT, `${this.root}/curfew`);
  }

  /** Gives that user the files that the test has written. */
  handOver() {
    execFileSync("chown", ["-R", `${NOBODY.uid}:${NOBODY.gid}`, this.root]);
  }

  directory() {
    const directory = super.directory();
    fs.chownSync(directory, NOBODY.uid, NOBODY.gid);
    return directory;
  }
}
