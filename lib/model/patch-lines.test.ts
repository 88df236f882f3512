import fs from "node:fs";
import { afterAll, expect, test } from "vitest";
import { Sandbox } from "@/e2e/support/sandbox";
import { diffWorkingTree } from "@/lib/backends/git/diff";
import { patchLines } from "./patch-lines";

const box = new Sandbox();
afterAll(() => box.close());

test("changed lines that look like a file's header are shown as changes", async () => {
  const directory = box.repository();
  const before = ["-- add a column", "-- a/path", "-- /dev/null"];
  const after = ["++ b/path", "diff --git a/x b/x", "index 1..2", "@@ -1 +1 @@"];
  const write = (lines) => {
    for (const name of ["one.sql", "two.sql"])
      fs.writeFileSync(`${directory}/${name}`, `${lines.join("\n")}\n`);
  };
  write(before);
  box.commit(directory);
  write(after);
  expect(patchLines((await diffWorkingTree(directory)).patch)).toEqual(
    ["one.sql", "two.sql"].flatMap((name) => [
      { kind: "file", text: name },
      { kind: "hunk", text: "@@ -1,3 +1,4 @@" },
      ...before.map((line) => ({ kind: "removed", text: `-${line}` })),
      ...after.map((line) => ({ kind: "added", text: `+${line}` })),
    ]),
  );
});
