import fs from "node:fs";
import path from "node:path";
import { fail, root, run, stage } from "./run.js";
import { findOnPath } from "./system-packages.js";

const SETS = {
  kubernetes: {
    programs: ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubectl"],
    packages: ["etcd", ...["server", "node", "client"].map((part) => `kubernetes-${part}=1.34`)],
  },
  ntfy: { programs: ["ntfy"], packages: ["ntfy=2.21"] },
};

/**
 * Debian 12 lacks these servers, so they come from conda-forge. Returns the folder to add to PATH.
 * @param {keyof typeof SETS} set
 */
export function ensureCondaPrograms(set) {
  const { programs, packages } = SETS[set];
  const prefix = path.join(root, "node_modules", ".cache", set);
  const bin = path.join(prefix, "bin");
  if (programs.every((name) => fs.existsSync(path.join(bin, name)) || findOnPath(name))) return bin;
  if (!findOnPath("micromamba"))
    fail(
      `The backend tests need ${programs.join(", ")}. Put them on PATH, or install micromamba (https://mamba.readthedocs.io), which this script then uses.\n`,
    );
  stage(`Installing ${programs.join(", ")} from conda-forge`);
  fs.rmSync(prefix, { recursive: true, force: true });
  run("micromamba", ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages], {
    quiet: true,
  });
  return bin;
}
