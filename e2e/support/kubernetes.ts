import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { startRelay } from "./relay";
import { ROOT } from "./sandbox";
import { startTestbed } from "./testbeds";

/** A real cluster. Curfew reaches it through a relay, with no rights but those of the RBAC file that ships. */
export async function startCluster() {
  const [bed, relay] = [await startTestbed("kubernetes"), await startRelay(6443)];
  const run = (args: string[], input?: string) =>
    execFileSync("kubectl", args, {
      env: { ...process.env, ...bed.env },
      input,
      encoding: "utf8",
      stdio: "pipe",
    }).trim();
  const kubectl = (...args: string[]) => run(["--namespace", "agents", ...args]);

  run(["apply", "-f", `${ROOT}/deploy/kubernetes/rbac.yaml`]);
  const token = run(["--namespace", "curfew", "create", "token", "curfew"]);
  const kubeconfig = `${bed.state}/curfew.kubeconfig`;
  fs.writeFileSync(
    kubeconfig,
    fs
      .readFileSync(bed.env.KUBECONFIG, "utf8")
      .replace(/token: ".*"/, `token: "${token}"`)
      .replace(":6443", `:${relay.port}`),
  );

  const image = bed.env.TESTBED_IMAGE;
  /** A folder that is shared has the same path inside, so the kernel can witness what runs there. */
  const parts = (shared?: string) => ({
    pod: {
      hostNetwork: true,
      terminationGracePeriodSeconds: 1,
      ...(shared && { volumes: [{ name: "work", hostPath: { path: shared } }] }),
    },
    container: {
      imagePullPolicy: "Never",
      ...(shared && { volumeMounts: [{ name: "work", mountPath: shared }] }),
    },
  });
  return {
    relay,
    run,
    kubectl,
    kubeletPid: bed.pidOf("kubelet"),
    names: (kind: string) => kubectl("get", kind, "-o", "name").split("\n").filter(Boolean),
    create: (object: object) => run(["--namespace", "agents", "create", "-f", "-"], JSON.stringify(object)),
    settings: (shared?: string) => ({
      ...{ driver: "kubernetes", namespaces: ["agents"], kubeconfig, image },
      ...parts(shared),
    }),
    podSpec(command: string[], directory: string) {
      const { pod, container } = parts(directory);
      return { ...pod, containers: [{ ...container, name: "main", image, command, workingDir: directory }] };
    },
    async down() {
      relay.close();
      await bed.down();
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
