import fs from "node:fs";
import path from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Sandbox } from "@/e2e/support/sandbox";
import { diffWorkingTree, snapshotPatch } from "./diff";
import { takeRescueSnapshot } from "./snapshots/rescue";
import { checkWork, describeRisk } from "./work";

const box = new Sandbox();
afterAll(() => box.close());

const put = (directory, name, text = "text\n") => fs.writeFileSync(path.join(directory, name), text);
const filesAt = (directory, ref) =>
  box.git(directory, "ls-tree", "-rz", "--name-only", ref).split("\0").filter(Boolean);

describe("the work check", () => {
  test("finds nothing at risk in a clean repository, or outside any", async () => {
    expect(await checkWork(box.repository())).toMatchObject({ branch: "main", fileCount: 0, unpushed: null });
    expect(await checkWork(box.directory())).toEqual({ state: "no-repository" });
    expect(await checkWork("/no/such/place")).toEqual({ state: "no-repository" });
  });

  test("lists modified and untracked files, whatever their names", async () => {
    const directory = box.repository({ dirty: true });
    const odd = ["two words", 'quo"te', "line\nbreak", "日本語", "-rf", ":(glob)*"];
    for (const name of odd) put(directory, name);
    const { files } = await checkWork(directory);
    expect(files).toContainEqual({ path: "tracked.txt", change: "modified" });
    expect(files.map((file) => file.path).sort()).toEqual([...odd, "new.txt", "tracked.txt"].sort());
    const { ref } = await takeRescueSnapshot(directory, "odd");
    expect(filesAt(directory, ref).sort()).toEqual([...odd, "new.txt", "tracked.txt"].sort());
  });

  test("counts commits that are on no remote, which are not a risk", async () => {
    const clone = box.directory();
    box.git(clone, "clone", box.repository(), ".");
    box.git(clone, "switch", "-c", "no-upstream");
    box.git(clone, "commit", "--allow-empty", "-m", "local");
    const work = await checkWork(clone);
    expect(work.unpushed).toBe(1);
    expect(describeRisk(work)).toBeNull();
  });

  test("sees a rebase under way in a linked worktree, on its detached HEAD", async () => {
    const worktree = box.directory();
    box.git(box.repository(), "worktree", "add", "-b", "side", worktree);
    box.git(worktree, "-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD");
    const work = await checkWork(worktree);
    expect(work).toMatchObject({ branch: null, fileCount: 0, underWay: "rebase" });
    expect(describeRisk(work)).toBe("A rebase is under way.");
  });

  test("takes a repository that cannot be read for a risk, not for clean", async () => {
    const directory = box.repository();
    put(directory, ".git/index", "damaged");
    expect(describeRisk(await checkWork(directory))).toMatch(/could not be checked/);
  });
});

describe("a rescue snapshot", () => {
  test("holds the whole working tree, and touches no index, HEAD, branch or stash", async () => {
    const directory = box.repository();
    put(directory, "doomed.txt");
    put(directory, ".gitignore", "*.env\n");
    box.commit(directory);
    put(directory, "tracked.txt", "staged\n");
    box.git(directory, "add", "tracked.txt");
    put(directory, "tracked.txt", "newest\n");
    put(directory, "new.txt");
    put(directory, "secret.env");
    fs.rmSync(path.join(directory, "doomed.txt"));
    const state = () => [
      fs.readFileSync(`${directory}/.git/index`),
      box.git(directory, "show-ref", "--head", "--heads"),
      box.git(directory, "stash", "list"),
    ];
    const before = state();

    const { ref } = await takeRescueSnapshot(directory, "one");
    expect(ref).toBe("refs/curfew/rescue/one");
    expect(filesAt(directory, ref)).toEqual([".gitignore", "new.txt", "tracked.txt"]);
    expect(box.git(directory, "show", `${ref}:tracked.txt`)).toBe("newest");
    expect(state()).toEqual(before);
  });

  test("works before the first commit, and from a subdirectory", async () => {
    const directory = box.directory();
    box.git(directory, "init");
    fs.mkdirSync(`${directory}/sub`);
    put(directory, "top.txt");
    const { ref } = await takeRescueSnapshot(`${directory}/sub`, "first");
    expect(filesAt(directory, ref)).toEqual(["top.txt"]);
  });

  test("names a file that it leaves out for size", async () => {
    const directory = box.repository({ dirty: true });
    put(directory, "huge.bin");
    fs.truncateSync(`${directory}/huge.bin`, 51 * 2 ** 20);
    const { ref, leftOut } = await takeRescueSnapshot(directory, "big");
    expect(leftOut).toEqual([{ path: "huge.bin", reason: "larger than 50 MB" }]);
    expect(filesAt(directory, ref)).toEqual(["new.txt", "tracked.txt"]);
  });
});

test("nothing runs a program from the repository's config, or needs the index lock", async () => {
  const directory = box.repository({ dirty: true });
  const trap = box.program("trap-program", `touch ${directory}.ran; cat`);
  for (const key of [
    "core.fsmonitor",
    "filter.a.b.clean",
    "filter.p.process",
    "diff.x.textconv",
    "diff.external",
    "gpg.program",
    "core.pager",
  ]) {
    box.git(directory, "config", key, trap);
  }
  box.git(directory, "config", "commit.gpgSign", "true");
  put(directory, ".gitattributes", "tracked.txt filter=a.b diff=x\nnew.txt filter=p\n");
  for (const hook of ["reference-transaction", "post-index-change"])
    fs.copyFileSync(trap, `${directory}/.git/hooks/${hook}`);
  put(directory, ".git/index.lock", "the agent's");

  expect((await checkWork(directory)).fileCount).toBe(3);
  expect((await diffWorkingTree(directory)).patch).toContain("+changed");
  expect(await takeRescueSnapshot(directory, "safe")).not.toBeNull();
  expect(fs.existsSync(`${directory}.ran`)).toBe(false);
  expect(fs.readFileSync(`${directory}/.git/index.lock`, "utf8")).toBe("the agent's");
});

test("changes inside a submodule are a risk, and get a snapshot of their own, with its config untrusted", async () => {
  const directory = box.repository();
  box.git(directory, "-c", "protocol.file.allow=always", "submodule", "add", box.repository(), "lib");
  box.commit(directory);
  const submodule = path.join(directory, "lib");
  box.git(submodule, "config", "core.fsmonitor", box.program("submodule-trap", `touch ${directory}.ran`));
  put(submodule, "inside.txt", "unsaved\n");

  expect(describeRisk(await checkWork(directory))).toBe("1 uncommitted file: lib/inside.txt.");
  const { ref, nested } = await takeRescueSnapshot(directory, "nested");
  expect([nested[0].path, fs.existsSync(`${directory}.ran`)]).toEqual(["lib/", false]);
  expect(box.git(submodule, "show", `${ref}:inside.txt`)).toBe("unsaved");
});

test("a file whose name and content are not UTF-8 comes back whole from the patch", async () => {
  const directory = box.repository();
  const file = Buffer.concat([Buffer.from(`${directory}/caf`), Buffer.from([0xe9])]);
  const content = Buffer.from([0xff, 0xe9, 10]);
  fs.writeFileSync(file, content);
  await fs.promises.writeFile(
    `${directory}.patch`,
    await snapshotPatch(await takeRescueSnapshot(directory, "bytes")),
  );
  fs.rmSync(file);
  box.git(directory, "apply", `${directory}.patch`);
  expect(fs.readFileSync(file)).toEqual(content);
});
