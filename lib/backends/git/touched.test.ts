import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import { Sandbox } from "@/e2e/support/sandbox";
import { wasTouchedSince } from "./touched";
import { checkWork } from "./work";

const box = new Sandbox();
afterAll(() => box.close());

function dirtyWorkTree() {
  const tree = box.directory();
  box.git(box.repository(), "worktree", "add", "-b", "side", tree);
  fs.writeFileSync(`${tree}/new.txt`, "new");
  return tree;
}

const dirty = () => box.repository({ dirty: true });

test.each([
  ["a commit", dirty, (directory) => box.commit(directory), true],
  ["a commit in a linked work tree", dirtyWorkTree, (directory) => box.commit(directory), true],
  ["removing the only new file", dirtyWorkTree, (directory) => fs.rmSync(`${directory}/new.txt`), true],
  [
    "more work in one of two files",
    dirty,
    (directory) => fs.appendFileSync(`${directory}/new.txt`, "+"),
    false,
  ],
  ["Curfew's own check", dirty, (directory) => checkWork(directory), false],
])("whether %s is a reason to check again", async (_, make, act, isReason) => {
  const directory = make();
  // Past the slack that is allowed for the clock of file times.
  await sleep(100);
  const since = Date.now();
  const work = await checkWork(directory);
  expect(wasTouchedSince(work, since)).toBe(false);
  await act(directory);
  expect(wasTouchedSince(work, since)).toBe(isReason);
});
