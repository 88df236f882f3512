import { conformance } from "@/e2e/support/conformance";
import { DriverBench } from "@/e2e/support/drivers";
import { startHerdr } from "@/e2e/support/herdr";
import { installMurmur } from "@/e2e/support/murmur";

// The drivers that need a real engine, cluster or sshd are held to the same suite in e2e/backends.

const SETTINGS = {
  "as it comes": {},
  "without cgroups": { CURFEW_CONTAINMENT: "portable" },
  "with ps for /proc": { CURFEW_CONTAINMENT: "portable", CURFEW_INSPECTOR: "ps" },
};

for (const backend of ["tmux", "process"])
  for (const [setting, env] of Object.entries(SETTINGS))
    conformance(`the ${backend} driver, ${setting}`, "host", () => new DriverBench(backend, env));

conformance(
  "the herdr driver, against a stand-in",
  "host",
  async () => {
    const bench = new DriverBench("herdr");
    await startHerdr(bench);
    return bench;
  },
  { marksOutput: false },
);

conformance("the murmur driver, against a stand-in", "service", () => {
  const bench = new DriverBench("murmur");
  const murmur = installMurmur(bench);
  let count = 0;
  bench.launch = async (command) => {
    const slug = `task-${++count}`;
    const directory = murmur.start(slug, command);
    bench.restart({ driver: "murmur", program: murmur.program });
    return { ...(await bench.adopt(slug)), directory };
  };
  return bench;
});
