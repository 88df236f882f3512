// systemd itself is tested in e2e/backends/service.test.ts. launchd cannot run here, so a script stands in for launchctl.
import fs from "node:fs";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Curfew } from "@/e2e/support/curfew";
import { installService, uninstallService } from "./install";
import { launchd } from "./launchd";

let curfew: Curfew;
beforeEach(() => {
  curfew = new Curfew({ template: false });
});
afterEach(() => curfew.close());

const unitFile = () => `${curfew.root}/.config/systemd/user/curfew.service`;

test("without a systemd for this user, install says so and writes nothing", async () => {
  curfew.program("systemctl", "echo 'Failed to connect to bus: No medium found' >&2; exit 1");
  const { status, error } = await curfew.cli("service", "install");
  expect([status, error.message, fs.existsSync(unitFile())]).toEqual([
    1,
    "There is no systemd for this user here (Failed to connect to bus: No medium found).",
    false,
  ]);
});

test("a unit that someone wrote is neither replaced nor removed", async () => {
  fs.mkdirSync(`${curfew.root}/.config/systemd/user`, { recursive: true });
  fs.writeFileSync(unitFile(), "[Service]\n");
  for (const verb of ["install", "uninstall"])
    expect((await curfew.cli("service", verb)).error.code).toBe("CONFLICT");
  expect(fs.readFileSync(unitFile(), "utf8")).toBe("[Service]\n");
});

test("a dry run shows full paths, no secret, and no variable that is not Curfew's business", async () => {
  const env = {
    CURFEW_DATABASE_URL: "postgres://me:hush@localhost/curfew",
    CURFEW_TOKEN: "hush",
    ANTHROPIC_API_KEY: "hush",
    CODEX_HOME: "codex",
  };
  const { stdout } = await curfew.run(["service", "install", "--dry-run"], { env });
  expect(stdout).toContain(`Environment="CODEX_HOME=${curfew.root}/codex"`);
  expect([stdout.includes("hush"), fs.existsSync(unitFile())]).toEqual([false, false]);
  const broken = await curfew.run(["service", "install", "--dry-run"], {
    env: { TZ: "UTC\nExecStartPre=/bin/true" },
  });
  expect(broken.stderr).toContain("TZ holds a line break");
});

test("on macOS it loads an agent that abandons its process group, loads it anew after a change, and unloads it", async () => {
  const [loaded, calls] = [`${curfew.root}/loaded`, `${curfew.root}/calls`];
  curfew.program(
    "launchctl",
    `case "$1 $2" in
      boot*) echo "$1" >>${calls}; [ "$1" = bootout ] && rm ${loaded} || touch ${loaded};;
      print*/curfew) [ -e ${loaded} ] && printf '\\tstate = running\\n\\tpid = 4242\\n';;
    esac`,
  );
  for (const [name, value] of Object.entries({ ...curfew.env, TZ: "a<b>&c" })) vi.stubEnv(name, value);
  const manager = launchd();
  const install = (port) => installService(manager, "/opt/my tools", { port, linger: true, wait: false });
  expect(await install(4800)).toMatchObject({ installed: true, enabled: true, pid: 4242 });
  await install(4801);
  const plist = fs.readFileSync(`${curfew.root}/Library/LaunchAgents/curfew.plist`, "utf8");
  for (const part of [
    "AbandonProcessGroup</key><true/>",
    ">/opt/my tools/bin/curfew.js<",
    ">a&lt;b&gt;&amp;c<",
    "--port=4801",
  ])
    expect(plist).toContain(part);
  await uninstallService(manager);
  expect([fs.readFileSync(calls, "utf8"), fs.existsSync(manager.file)]).toEqual([
    "bootstrap\nbootout\nbootstrap\nbootout\n",
    false,
  ]);
});
