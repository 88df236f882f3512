import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { SLEEPER } from "./programs";
import type { Sandbox } from "./sandbox";

/** Puts the stand-in for murmur on the sandbox's PATH. It works only in `repository` and below. */
export function installMurmur(box: Sandbox, repository = box.root) {
  fs.mkdirSync(`${repository}/.murmur`, { recursive: true });
  const folder = `${box.root}/murmur`;
  fs.mkdirSync(folder);
  const program = box.program(
    "murmur",
    `HOME=${box.root} exec ${process.execPath} ${path.join(import.meta.dirname, "stand-in-murmur.js")} "$@"`,
  );
  return {
    folder,
    program,
    start(slug: string, command = SLEEPER) {
      const directory = box.directory();
      execFileSync(program, ["spawn", slug, directory, ...command], { env: box.env, cwd: box.root });
      return directory;
    },
    run: (...args: string[]) => execFileSync(program, args, { env: box.env, cwd: repository }),
    record: (slug: string) =>
      JSON.parse(fs.readFileSync(`${folder}/${encodeURIComponent(slug)}.json`, "utf8")),
    calls: () =>
      fs
        .readFileSync(`${folder}/calls`, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
  };
}
