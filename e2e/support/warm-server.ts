import { type ChildProcess, fork } from "node:child_process";
import os from "node:os";
import path from "node:path";
import type { Curfew } from "./curfew";
import { ROOT } from "./sandbox";

/** One process that gives each test a new server on its own home. Loading and compiling cost more than most tests. */
export class WarmServer {
  private child: ChildProcess;
  /** Next.js remembers the first that it was given. */
  private port = 0;
  private output = "";

  async serve(curfew: Curfew) {
    if (!this.child?.connected) this.launch(curfew);
    await this.ask({ env: curfew.env, port: this.port, packageRoot: ROOT });
    curfew.stopHosted = async () => {
      curfew.stopHosted = null;
      await this.ask({});
    };
    this.port = curfew.readClientFile().port;
    return curfew;
  }

  close() {
    if (this.child?.connected) this.child.disconnect();
  }

  private launch({ env }: Curfew) {
    const program = path.join(import.meta.dirname, "warm-server-process.js");
    this.child = fork(program, { cwd: os.tmpdir(), env, execArgv: [], silent: true });
    for (const stream of [this.child.stdout, this.child.stderr])
      stream.on("data", (chunk) => (this.output += chunk));
  }

  private ask(message: object) {
    return new Promise<void>((resolve, reject) => {
      const onExit = () => reject(new Error(`The warm server has exited:\n${this.output}`));
      this.child.once("exit", onExit).once("message", () => {
        this.child.off("exit", onExit);
        resolve();
      });
      this.child.send(message);
    });
  }
}
