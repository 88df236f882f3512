import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Cgroup } from "../../lib/backends/processes/cgroup";
import { ownCgroup, until } from "./processes";
import type { Sandbox } from "./sandbox";

export const NOBODY = { uid: 65534, gid: 65534 };

/** It sees only its own cgroup, and a /run that says that the machine was booted with systemd. */
const INSIDE = `umount -n --lazy /sys/fs/cgroup
mount -n -t cgroup2 cgroup2 /sys/fs/cgroup
mount -n -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/systemd/system
exec setpriv --reuid=65534 --regid=65534 --clear-groups timeout 600 "$1" --user`;

/** A real `systemd --user` for `nobody`, with the sandbox as its home. Returns the way to end it and all below it. */
export async function startUserSystemd(box: Sandbox) {
  const cgroup = new Cgroup(path.join(ownCgroup(), `${path.basename(box.root)}-systemd`));
  box.env.XDG_RUNTIME_DIR = `${box.root}/run`;
  for (const folder of [cgroup.folder, box.env.XDG_RUNTIME_DIR]) {
    fs.mkdirSync(folder);
    execFileSync("chown", ["-R", "65534:65534", folder]);
  }
  const program = ["/lib/systemd/systemd", "/usr/lib/systemd/systemd"].find(fs.existsSync);
  const enter = 'echo $$ >"$1"; exec unshare --mount --propagation private --cgroup sh -ec "$2" sh "$3"';
  // Like a real one, it has none of the shell's variables.
  const env = { PATH: "/usr/bin:/bin", HOME: box.root, XDG_RUNTIME_DIR: box.env.XDG_RUNTIME_DIR };
  spawn("sh", ["-ec", enter, "sh", cgroup.file("cgroup.procs"), INSIDE, program], {
    cwd: box.root,
    env,
    stdio: "ignore",
  });
  const systemctl = (...args: string[]) =>
    spawnSync("systemctl", ["--user", ...args], { env, encoding: "utf8", ...NOBODY }).stdout.trim();
  const stop = async () => {
    fs.writeFileSync(cgroup.file("cgroup.kill"), "1");
    await until(() => cgroup.remove());
  };
  await until(() => systemctl("is-active", "default.target") === "active").catch(async (error) => {
    await stop();
    throw error;
  });
  return { systemctl, stop };
}
