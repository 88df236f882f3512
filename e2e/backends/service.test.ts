// The tests follow one service from its install to its removal.
import { execFile, execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { BIN, Curfew } from "../support/curfew";
import { holdsStill, isAlive, pidsIn, signal, until, untilCounting } from "../support/processes";
import { COUNTER, SLEEPER } from "../support/programs";
import { ROOT } from "../support/sandbox";
import { NOBODY, startUserSystemd } from "../support/user-systemd";

const ODD = `a b %h $HOME \${USER} 'é"`;
const curfew = new Curfew();
const unitFile = `${curfew.root}/.config/systemd/user/curfew.service`;
let systemd: Awaited<ReturnType<typeof startUserSystemd>>;

/** A package in a folder with an odd name. A checkout in root's home is out of `nobody`'s reach, and is copied whole. */
function installPackage() {
  const folder = path.join(curfew.root, `package ${ODD}`);
  const isReadable = spawnSync("test", ["-r", BIN], NOBODY).status === 0;
  fs.mkdirSync(folder);
  for (const name of [
    "bin",
    "dist",
    "package.json",
    "next.config.js",
    "db",
    "lib",
    ".next",
    "node_modules",
  ]) {
    const [from, to] = [path.join(ROOT, name), path.join(folder, name)];
    if (isReadable && name !== "bin") fs.symlinkSync(from, to);
    else
      fs.cpSync(from, to, {
        recursive: true,
        verbatimSymlinks: true,
        filter: (file) => !file.endsWith("/.cache"),
      });
  }
  return path.join(folder, "bin", "curfew.js");
}

beforeAll(async () => {
  curfew.env.CURFEW_HOME = `${curfew.home} ${ODD}\\`;
  fs.renameSync(curfew.home, curfew.env.CURFEW_HOME);
  Object.assign(curfew, { home: curfew.env.CURFEW_HOME, owner: NOBODY, bin: installPackage() });
  // logind belongs to the whole machine, so it is stood in for.
  const linger = `${curfew.root}/linger`;
  curfew.program(
    "loginctl",
    `case "$*" in *enable-linger*) touch ${linger};; *) [ -e ${linger} ] && echo Linger=yes || echo Linger=no;; esac`,
  );
  curfew.program("only-on-this-path", "exec sleep 180");
  execFileSync("chown", ["-R", "-h", "65534:65534", curfew.root]);
  systemd = await startUserSystemd(curfew);
});
afterAll(async () => {
  await systemd?.stop();
  await curfew.close();
});

async function service(args: string[], env = {}) {
  const options = { cwd: curfew.root, env: { ...curfew.env, ...env }, ...NOBODY };
  const { code = 0, stdout } = await promisify(execFile)(
    process.execPath,
    [curfew.bin, "service", ...args, "--json"],
    options,
  ).catch((error) => error);
  const answer = JSON.parse(stdout);
  return { status: code, ...answer, ...answer.service };
}

function untilRunning(notAs?: number) {
  return until(async () => {
    const found = await service(["status"]);
    return found.state === "running" && found.pid !== notAs && found;
  }, 60_000);
}

function spawn(name: string, command: string[], backend: string) {
  const cwd = curfew.directory();
  fs.chownSync(cwd, NOBODY.uid, NOBODY.gid);
  return curfew.spawn(name, command, { cwd, backend });
}

const agents = [];
const agentPids = () => agents.flatMap(({ directory }) => pidsIn(directory));

test("it waits for a server that was started by hand, and then takes over its home and port", async () => {
  expect(await service(["status"])).toMatchObject({ status: 0, installed: false, state: "not-installed" });
  await curfew.start();
  expect(await service(["install", "--no-linger"])).toMatchObject({
    status: 0,
    enabled: true,
    state: "waiting",
    warnings: [expect.stringContaining("Lingering is off")],
  });
  await curfew.stop();
  const { pid, url, home } = await untilRunning();
  expect([url, home]).toEqual([curfew.url, curfew.home]);
  expect((await fetch(`${url}/sign-in`)).status).toBe(200);
  expect(await service(["install"])).toMatchObject({ status: 0, pid, lingers: true, warnings: [] });
});

test("agents, frozen or not, outlive a restart, a crash and a reinstall, in cgroups of their own", async () => {
  agents.push(
    await spawn("on-path", ["only-on-this-path"], "tmux"),
    await spawn("plain", SLEEPER, "process"),
  );
  const frozen = await spawn("frozen", COUNTER, "tmux");
  await untilCounting(frozen.directory);
  await curfew.perform("pause", frozen);
  const pids = agentPids();
  expect(pids.length).toBeGreaterThanOrEqual(2);
  expect(fs.readdirSync(`${curfew.env.TMUX_TMPDIR}/tmux-${NOBODY.uid}`)).toHaveLength(1);

  const restarts = [
    () => systemd.systemctl("restart", "curfew"),
    (pid) => signal(pid, "SIGKILL"),
    () => service(["install"], { TZ: "Europe/Oslo" }),
  ];
  for (const restart of restarts) {
    const { pid } = await untilRunning();
    await restart(pid);
    await untilRunning(pid);
    expect(agentPids()).toEqual(pids);
  }
  expect([await curfew.phases(agents), await holdsStill(frozen.directory)]).toEqual([
    ["running", "running"],
    true,
  ]);
  const { status, receipt } = await curfew.perform("force-kill", frozen);
  expect([status, receipt.containment, pidsIn(frozen.directory)]).toEqual(["succeeded", "cgroup", []]);
});

test("a port that is taken is named as the cause", async () => {
  const other = net.createServer().listen(0, "127.0.0.1");
  await once(other, "listening");
  const failed = await service(["install", "--port", String(other.address().port)]);
  other.close();
  expect(failed).toMatchObject({ status: 1, state: "failing", cause: expect.stringContaining("in use") });
  expect(await service(["install", "--port", String(curfew.port)])).toMatchObject({
    status: 0,
    url: curfew.url,
  });
});

test("another home does not take the service without --force", async () => {
  const { status, error } = await service(["install"], { CURFEW_HOME: `${curfew.root}/other` });
  expect([status, error.code, (await service(["status"])).home]).toEqual([1, "CONFLICT", curfew.home]);
});

test("uninstall ends the server and no agent, and refuses while a drop-in would make systemd end them", async () => {
  const [pids, { pid }] = [agentPids(), await untilRunning()];
  fs.mkdirSync(`${unitFile}.d`);
  fs.writeFileSync(`${unitFile}.d/override.conf`, "[Service]\nKillMode=control-group\n");
  expect([(await service(["uninstall"])).error.message, isAlive(pid)]).toEqual([
    expect.stringContaining("KillMode"),
    true,
  ]);
  fs.rmSync(`${unitFile}.d`, { recursive: true });

  expect(await service(["uninstall"])).toMatchObject({ status: 0, removed: true, state: "not-installed" });
  expect([isAlive(pid), agentPids()]).toEqual([false, pids]);
  expect(fs.readdirSync(path.dirname(unitFile), { recursive: true }).join()).not.toContain("curfew");
  expect(await service(["uninstall"])).toMatchObject({ status: 0, removed: false });

  expect(await service(["install"])).toMatchObject({ state: "running", url: curfew.url });
  for (const agent of agents) expect((await curfew.perform("force-kill", agent)).status).toBe("succeeded");
  expect(agentPids()).toEqual([]);
});
