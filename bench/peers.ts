import fs from "node:fs";
import { Sandbox } from "../e2e/support/sandbox";
import { IDLER } from "./fleet";
import { run, timed } from "./measure";

/** pm2 from npm and plain tmux, each in a private folder. */
export async function withPeers(use: (peers) => Promise<void>) {
  const box = new Sandbox();
  const env = { ...box.env, PM2_HOME: `${box.root}/pm2` };
  const pm2 = (...args: string[]) =>
    run(process.execPath, [`${box.root}/node_modules/pm2/bin/pm2`, ...args], {
      cwd: box.root,
      env,
      maxBuffer: 2 ** 28,
    });
  try {
    await run("npm", ["install", "--prefix", box.root, "--no-audit", "--no-fund", "pm2"]);
    await use({
      pm2Version: JSON.parse(fs.readFileSync(`${box.root}/node_modules/pm2/package.json`, "utf8")).version,
      timePm2: (...args: string[]) => timed(() => pm2(...args)),
      async startInPm2(count: number) {
        const apps = Array.from({ length: count }, (_, n) => ({
          name: `app-${n}`,
          script: "/bin/sh",
          args: IDLER.slice(1),
          interpreter: "none",
          autorestart: false,
        }));
        fs.writeFileSync(`${box.root}/apps.json`, JSON.stringify({ apps }));
        await pm2("start", "apps.json");
      },
      /** It checks nothing and records nothing, so it is the lower bound. */
      timeChainedTmux(count: number) {
        const names = Array.from({ length: count }, (_, n) => `s${n}`);
        for (const name of ["keep", ...names]) box.tmux("new-session", "-d", "-A", "-s", name, ...IDLER);
        const kills = names.flatMap((name) => ["kill-session", "-t", `=${name}`, ";"]).slice(0, -1);
        return timed(() => run("tmux", kills, { env })).finally(() =>
          box.tmux("kill-session", "-t", "=keep"),
        );
      },
    });
  } finally {
    await box.close();
  }
}
