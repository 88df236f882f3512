import fs from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { skipAhead } from "../support/clock";
import { startInProcess } from "../support/in-process";
import { pidsIn, signal, until } from "../support/processes";
import { CurfewWithClaude } from "../support/stand-in";

const curfew = new CurfewWithClaude({
  config: "harnesses:\n  hung:\n    programs: [hung]\n    prompt: '^ask>'\n",
});
const pasteSwitch = curfew.intercept("tmux", 'case "$*" in *paste-buffer*) exit 1;; esac');
beforeAll(() => startInProcess(curfew));
afterAll(() => curfew.close());

const send = async ({ id }, text) => (await curfew.api("/messages", { target: id, text })).messages[0];
const untilStatus = ({ id }, status) =>
  until(async () => (await curfew.api(`/messages?ids=${id}`)).messages.find((one) => one.status === status));

const isStaged = ({ id }) => curfew.tmux("-S", ownSocket(), "list-buffers").includes(id);

function ownSocket() {
  const folder = `${curfew.env.TMUX_TMPDIR}/tmux-${process.getuid()}`;
  return `${folder}/${fs.readdirSync(folder).find((name) => name.startsWith("curfew-"))}`;
}

/** Longer than a message has to arrive. */
const TOO_LONG_MS = 31_000;

/** Runs `meanwhile` while the agent's CLI reads nothing. */
async function whileHung(agent, meanwhile) {
  const { processes } = await curfew.api(`/agents/${agent.id}/processes`);
  const { pid } = processes.find(({ commandLine }) => commandLine.includes("claude"));
  signal(pid, "SIGSTOP");
  await meanwhile().finally(() => signal(pid, "SIGCONT"));
}

test("a message that stays in the input box after Enter is taken out again", async () => {
  const agent = await curfew.claude("deaf", { quirks: "no-enter" });
  await untilStatus(await send(agent, "never sent"), "unconfirmed");
  expect(curfew.logged(agent, "ignored")).toContain("never sent");
  await expect.poll(async () => (await curfew.screen(agent)).split("❯").at(-1)).not.toContain("never sent");
});

test("a message that a hung CLI shows only after it was given up on is taken out, but never a person's draft", async () => {
  const [alone, shared] = await Promise.all([curfew.claude("alone"), curfew.claude("shared")]);
  await whileHung(alone, () =>
    whileHung(shared, async () => {
      await curfew.type(shared, "my draft ");
      const late = [await send(alone, "too late"), await send(shared, "too late")];
      for (const message of late) await untilStatus(message, "typed");
      await until(() => late.every((message) => !isStaged(message)));
      skipAhead(TOO_LONG_MS);
      for (const message of late) await untilStatus(message, "unconfirmed");
    }),
  );
  await curfew.tell(alone, "next");
  expect(curfew.logged(alone, "submitted")).toEqual(["next"]);
  expect(await curfew.screen(shared)).toContain("my draft");
});

test("text that was staged and never pasted is dropped, when the message is given up on and when the agent is killed", async () => {
  const [first, second] = await Promise.all([curfew.claude("given-up"), curfew.claude("killed")]);
  fs.writeFileSync(pasteSwitch, "");
  try {
    const staged = [await send(first, "secret one"), await send(second, "secret two")];
    await until(() => staged.every(isStaged));
    await curfew.perform("force-kill", second);
    expect(isStaged(staged[1])).toBe(false);
    skipAhead(TOO_LONG_MS);
    await untilStatus(staged[0], "unconfirmed");
    expect(isStaged(staged[0])).toBe(false);
  } finally {
    fs.rmSync(pasteSwitch);
  }
});

test("a message that an ended agent left unread is erased from its shell's line, and what a person typed stays", async () => {
  const hung = curfew.program("hung", "stty raw -echo; printf 'ask> '; sleep 180");
  const directory = await curfew.shellSession("by-hand", hung);
  const screen = () => curfew.tmux("capture-pane", "-p", "-t", "=by-hand:").trimEnd();
  await until(() => screen().endsWith(">"));
  const agent = await curfew.adopt("by-hand");
  curfew.tmux("send-keys", "-t", "=by-hand:", "echo mine");
  await untilStatus(await send(agent, "; touch pwned"), "typed");
  await until(() => !curfew.tmux("list-buffers"));
  const shell = Number(curfew.tmux("display-message", "-p", "-t", "=by-hand:", "#{pane_pid}"));
  for (const pid of pidsIn(directory)) if (pid !== shell) signal(pid, "SIGKILL");
  await expect.poll(screen).toMatch(/echo mine$/);
  expect([fs.readdirSync(directory), pidsIn(directory).length]).toEqual([[], 1]);
});
