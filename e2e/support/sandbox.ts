import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { Cgroup } from "../../lib/backends/processes/cgroup";
import { commandLineOf, ownCgroup, pidsIn, signal, until } from "./processes";

export const ROOT = path.resolve(import.meta.dirname, "../..");

/** Ends the servers whose sockets are under a private `TMUX_TMPDIR`. */
export function endTmuxServersIn(folder: string) {
  const sockets = path.join(folder, `tmux-${process.getuid()}`);
  for (const name of fs.existsSync(sockets) ? fs.readdirSync(sockets) : []) {
    try {
      execFileSync("tmux", ["-S", path.join(sockets, name), "kill-server"], { stdio: "ignore" });
    } catch {
      // It had already exited.
    }
  }
}

/** A private home, tmux folder and set of directories. Closing it ends only what runs inside them. */
export class Sandbox {
  root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "curfew-test-")));
  home = path.join(this.root, "home");
  work = path.join(this.root, "work");
  env: Record<string, string> = {
    PATH: process.env.PATH,
    LANG: "C.UTF-8",
    HOME: this.root,
    SHELL: "/bin/sh",
    CURFEW_HOME: this.home,
    TMUX_TMPDIR: this.root,
    GIT_CONFIG_NOSYSTEM: "1",
    // So that the engine of whoever runs the tests is not found.
    DOCKER_HOST: `unix://${this.root}/no-docker.sock`,
  };
  /** The user and group that everything in it runs as, if not the test's own. */
  owner = {};
  private homes = [this.home];
  private directories = 0;
  private closers: (() => unknown)[] = [];

  constructor() {
    fs.mkdirSync(this.work);
    fs.writeFileSync(
      path.join(this.root, ".gitconfig"),
      "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n",
    );
  }

  directory() {
    const directory = path.join(this.work, `d${++this.directories}`);
    fs.mkdirSync(directory);
    return directory;
  }

  /** The folder of a helper on a host that is really this machine. */
  otherHome(name: string) {
    this.homes.push(path.join(this.root, name));
    return this.homes.at(-1);
  }

  git(directory: string, ...args: string[]) {
    return execFileSync("git", args, {
      cwd: directory,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
      ...this.owner,
    }).trimEnd();
  }

  /** One commit with `tracked.txt`. When dirty, that file is changed and `new.txt` is untracked. */
  repository({ dirty = false } = {}) {
    const directory = this.directory();
    fs.writeFileSync(path.join(directory, "tracked.txt"), "committed\n");
    this.git(directory, "init");
    this.commit(directory);
    if (dirty) {
      fs.writeFileSync(path.join(directory, "tracked.txt"), "changed\n");
      fs.writeFileSync(path.join(directory, "new.txt"), "new\n");
    }
    return directory;
  }

  commit(directory: string) {
    this.git(directory, "add", "-A");
    this.git(directory, "commit", "-m", "work");
  }

  /** The user's own tmux, as started by hand. */
  tmux(...args: string[]) {
    return execFileSync("tmux", ["-u", "-f", "/dev/null", ...args], {
      cwd: this.root,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
      ...this.owner,
    }).trim();
  }

  async session(name: string, command: string[], directory = this.directory()) {
    this.tmux("new-session", "-d", "-s", name, "-c", directory, ...command);
    await until(() => pidsIn(directory).length > 0);
    return directory;
  }

  /** A session with an interactive shell, into which a command is typed. */
  async shellSession(name: string, line: string) {
    const directory = await this.session(name, ["bash", "--norc", "-i"]);
    this.tmux("send-keys", "-t", `=${name}:`, line, "Enter");
    // Until its exec, the shell's child is one more bare shell, and would be adopted as that.
    const hasStarted = (pid: number) => /^(?!bash --norc -i$)./.test(commandLineOf(pid).join(" "));
    await until(() => pidsIn(directory).slice(1).some(hasStarted));
    return directory;
  }

  /** A process that Curfew does not own. */
  bystander([program, ...args]: string[], directory = this.directory(), env = {}, input = "ignore") {
    const child = spawn(program, args, {
      cwd: directory,
      env: { ...this.env, ...env },
      detached: true,
      stdio: [input, "ignore", "ignore"],
    });
    child.unref();
    return child.pid;
  }

  /** Puts a script on the PATH, ahead of any real program of that name. */
  program(name: string, script: string) {
    const bin = path.join(this.root, "bin");
    fs.mkdirSync(bin, { recursive: true });
    fs.writeFileSync(path.join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    if (!this.env.PATH.startsWith(bin)) this.env.PATH = `${bin}:${this.env.PATH}`;
    return path.join(bin, name);
  }

  /** The real program, `$real`, which first runs `script` while the file that this returns exists. */
  intercept(name: string, script: string) {
    const real = execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();
    const switchFile = `${this.root}/${name}-fault`;
    this.program(name, `real=${real}\nif [ -e ${switchFile} ]; then ${script}; fi\nexec $real "$@"`);
    return switchFile;
  }

  /** The cgroups that were made for this sandbox's agents. */
  cgroups() {
    const parent = ownCgroup();
    const prefixes = this.homes.map(
      (home) =>
        `curfew-${createHash("sha256").update(path.join(home, "processes.json")).digest("hex").slice(0, 8)}-`,
    );
    return parent
      ? fs
          .readdirSync(parent)
          .filter((name) => prefixes.some((prefix) => name.startsWith(prefix)))
          .map((name) => path.join(parent, name))
      : [];
  }

  onClose(closer: () => unknown) {
    this.closers.push(closer);
  }

  /** Ends every process in the sandbox. All are stopped first, so that none sees another end. */
  async cutPower() {
    await until(() => {
      const left = pidsIn(this.root);
      for (const name of ["SIGSTOP", "SIGKILL"]) for (const pid of left) signal(pid, name);
      return left.length === 0;
    });
    endTmuxServersIn(this.root);
  }

  async close() {
    await until(() => {
      // An agent's process may work elsewhere, as the spare sessions of Claude Code's daemon do.
      const left = [...pidsIn(this.root), ...this.cgroups().flatMap((folder) => new Cgroup(folder).pids())];
      for (const pid of left) signal(pid, "SIGKILL");
      return left.length === 0;
    });
    for (const closer of this.closers) await closer();
    endTmuxServersIn(this.root);
    await until(() => this.cgroups().every((folder) => new Cgroup(folder).remove()));
    // An ended agent's wrapper may still be writing its last files. Unlike `rmSync`, this lists them again at a retry.
    await fs.promises.rm(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}
