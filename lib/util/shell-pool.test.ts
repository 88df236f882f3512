import childProcess from "node:child_process";
import fs from "node:fs";
import { Writable } from "node:stream";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { Sandbox } from "@/e2e/support/sandbox";
import { Collector } from "./collector";
import { fitsShell, runInShell } from "./shell-pool";

const box = new Sandbox();
// In place of git, its first argument is a script.
box.program("git", 'script=$1; shift; eval "$script"');
afterEach(() => void vi.restoreAllMocks());
afterAll(() => box.close());

const never = new AbortController().signal;
const callOf = (args: string[], more = {}) => ({
  program: "git",
  args,
  env: {},
  input: "",
  inherited: box.env,
  ...more,
});

async function run(args: string[], more = {}, abort = never) {
  const output = new Collector();
  return { ...(await runInShell(callOf(args, more), output, abort)), stdout: output.text("latin1") };
}

test("calls share a shell, and nothing of one reaches the next", async () => {
  const started = vi.spyOn(childProcess.ChildProcess.prototype, "spawn");
  const script = 'printf %s "$OWN"; printf %s "$OWN" >&2; exit $1';
  expect(await run([script, "128"], { env: { OWN: "first" }, input: "unread" })).toEqual({
    status: 128,
    stdout: "first",
    stderr: "first",
  });
  expect(await run([`cat; ${script}`, "0"])).toEqual({ status: 0, stdout: "", stderr: "" });
  expect(started).toHaveBeenCalledTimes(1);
});

test("arguments, variables and input arrive as they are, and none is run", async () => {
  const odd = `'; touch ${box.root}/ran; '$(touch ${box.root}/ran) \`x\` "\\" ~ * !! %s\n\t#`;
  const input = String.fromCharCode(...Array(256).keys()) + odd;
  const { stdout } = await run(['printf %s "$1$ODD"; cat', odd], { env: { ODD: odd }, input });
  expect(stdout).toBe(odd + odd + input);
  expect(fs.existsSync(`${box.root}/ran`)).toBe(false);
  expect([odd, "carriage\rreturn", "é"].map((text) => fitsShell(callOf([text])))).toEqual([
    true,
    false,
    false,
  ]);
});

test("a slow reader gets all of a long output, and the shell works afterwards", async () => {
  let bytes = 0;
  const slow = new Writable({
    write(chunk, _, done) {
      bytes += chunk.length;
      setImmediate(done);
    },
  });
  await runInShell(callOf(["head -c 3000000 /dev/zero"]), slow, never);
  await new Promise((done) => slow.end(done));
  expect(bytes).toBe(3_000_000);
  expect((await run(["echo next"])).stdout).toBe("next\n");
});

test.each(["", "input"])("an abort ends the git that was given %j", async (input) => {
  const [file, abort] = [`${box.directory()}/pid`, new AbortController()];
  const call = run([`echo $$ >${file}.new; mv ${file}.new ${file}; exec sleep 100`], { input }, abort.signal);
  await expect.poll(() => fs.existsSync(file)).toBe(true);
  abort.abort(new Error("enough"));
  await expect(call).rejects.toThrow("enough");
  const pid = fs.readFileSync(file, "utf8").trim();
  const state = () => childProcess.spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout;
  await expect.poll(state).toMatch(/^\s*(Z|$)/);
});

test("a git that is missing or is killed is an error, not a status", async () => {
  await expect(run(["status"], { inherited: { PATH: box.directory() } })).rejects.toThrow(
    "git is not installed",
  );
  await expect(run(["kill -s KILL $$"])).rejects.toThrow("git was ended by signal 9");
});
