import fs from "node:fs";
import path from "node:path";
import { fail, root, run, stage } from "./run.js";
import { findOnPath } from "./system-packages.js";

const PROGRAMS = [
  "etcd",
  "kube-apiserver",
  "kube-controller-manager",
  "kube-scheduler",
  "kubelet",
  "kubectl",
];
const PACKAGES = ["etcd", ...["server", "node", "client"].map((part) => `kubernetes-${part}=1.34`)];

/** Debian has no Kubernetes servers, so they come from conda-forge. Returns the folder to add to PATH. */
export function ensureClusterPrograms() {
  const prefix = path.join(root, "node_modules", ".cache", "kubernetes");
  const bin = path.join(prefix, "bin");
  if (PROGRAMS.every((name) => fs.existsSync(path.join(bin, name)) || findOnPath(name))) return bin;
  if (!findOnPath("micromamba"))
    fail(
      `The backend tests need ${PROGRAMS.join(", ")}. Put them on PATH, or install micromamba (https://mamba.readthedocs.io), which this script then uses.\n`,
    );
  stage("Installing Kubernetes and etcd from conda-forge");
  fs.rmSync(prefix, { recursive: true, force: true });
  run("micromamba", ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", ...PACKAGES], {
    quiet: true,
  });
  return bin;
}
