import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { lockLimitFor, ownerInLockLimit } from "@/lib/backends/processes/marks";
import { launchScript } from "./launch-script";

// Root may raise a hard limit, and would never meet the fault.
const unprivileged = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};

test.each([
  ["sh", "ag_one", "ag_two"],
  ["sh", "ag_two", "ag_one"],
  ["bash", "ag_one", "ag_two"],
  ["bash", "ag_two", "ag_one"],
])("under %s, a server that %s started gives %s a lock limit of its own", (shell, starter, agentId) => {
  const launch = { command: ["cat", "/proc/self/limits"], directory: "/", env: {} };
  const script = launchScript(launch, { folder: "/nonexistent", cgroup: undefined, agentId });
  const limits = execFileSync(
    "prlimit",
    [`--locks=${lockLimitFor(starter)}`, shell, "-c", script, "/nonexistent/script"],
    {
      ...unprivileged,
      cwd: "/",
      env: { PATH: "/usr/bin:/bin" },
      encoding: "utf8",
      stdio: "pipe",
    },
  );
  expect(ownerInLockLimit(limits.match(/^Max file locks +\d+ +(\d+)/m)[1])).toBe(
    ownerInLockLimit(lockLimitFor(agentId)),
  );
});
