import fs from "node:fs";
import path from "node:path";
import { fail, run, stage } from "./run.js";

/** @param {string[]} names */
export function findOnPath(...names) {
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), "/usr/sbin"];
  return names
    .flatMap((name) => folders.map((folder) => path.join(folder, name)))
    .find((file) => fs.existsSync(file));
}

/** A Chromium on PATH, the lightest first, or else Playwright's own. */
export async function findChromium() {
  const installed = findOnPath("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome");
  if (installed) return installed;
  const own = (await import("@playwright/test")).chromium.executablePath();
  return fs.existsSync(own) ? own : undefined;
}

/** The programs that the tests need. Installs them as root with apt, and otherwise says how. */
export async function ensureSystemPackages({ backends = false } = {}) {
  const found = {
    git: findOnPath("git"),
    "git-lfs": findOnPath("git-lfs"),
    tmux: findOnPath("tmux"),
    procps: findOnPath("ps"),
    lsof: findOnPath("lsof"),
    zsh: findOnPath("zsh"),
    dash: findOnPath("dash"),
    screen: findOnPath("screen"),
    vim: findOnPath("vim.tiny", "vim"),
    iproute2: findOnPath("ss"),
    chromium: await findChromium(),
    ...(backends && {
      "util-linux": findOnPath("unshare"),
      curl: findOnPath("curl"),
      openssl: findOnPath("openssl"),
      "docker.io": findOnPath("dockerd"),
      containerd: findOnPath("containerd"),
      runc: findOnPath("runc"),
      tini: findOnPath("docker-init", "tini-static"),
      "busybox-static": findOnPath("busybox"),
      "openssh-server": findOnPath("sshd"),
      "openssh-client": findOnPath("ssh"),
      systemd: ["/lib/systemd/systemd", "/usr/lib/systemd/systemd"].find((file) => fs.existsSync(file)),
      postgresql: findOnPath("initdb") ?? ["/usr/lib/postgresql"].find((folder) => fs.existsSync(folder)),
    }),
  };
  const missing = Object.entries(found).flatMap(([name, file]) => (file ? [] : [name]));
  if (missing.length === 0) return;

  const hasApt = findOnPath("apt-get") !== undefined;
  if (!hasApt || process.getuid?.() !== 0) {
    const installer = hasApt
      ? "sudo apt-get install -y"
      : findOnPath("dnf")
        ? "sudo dnf install -y"
        : findOnPath("pacman")
          ? "sudo pacman -S"
          : "brew install";
    fail(
      `The tests need ${missing.join(" and ")}. Run this, then try again:\n\n  ${installer} ${missing.join(" ")}\n`,
    );
  }
  stage(`Installing ${missing.join(", ")}`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  run("apt-get", ["update"], { env, quiet: true });
  run("apt-get", ["install", "-y", "--no-install-recommends", ...missing], { env, quiet: true });
}
