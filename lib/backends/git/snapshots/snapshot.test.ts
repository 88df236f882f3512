import fs from "node:fs";
import path from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { put, remoteDiskIn } from "@/e2e/support/disks";
import { Sandbox } from "@/e2e/support/sandbox";
import { diffSnapshot, snapshotPatch } from "../diff";
import { localDisk } from "../disk";
import { branchFromSnapshot } from "./saved";

const box = new Sandbox();
vi.stubEnv("HOME", box.root);
afterAll(() => box.close());

const remoteDisk = (directory, user = {}) => remoteDiskIn(box, directory, user);

const saved = ({ repository, ref }, file) => box.git(repository, "show", `${ref}:${file}`);
const changedIn = async (disk) => (await disk.checkWork()).files.map((file) => file.path).sort();

function cloneAt(directory, folder) {
  box.git(directory, "clone", box.repository(), folder);
  return path.join(directory, folder);
}

function ignoring(...patterns) {
  const directory = box.repository();
  put(directory, ".git/info/exclude", patterns.join("\n"));
  return directory;
}

describe.each([
  ["on this machine", localDisk],
  ["on a remote disk", remoteDisk],
])("%s", (_, diskAt) => {
  test("a clean tree gets no new commit, and HEAD's own changes are not shown as its work", async () => {
    const directory = box.repository();
    put(directory, ".env", "KEY=committed\n");
    box.commit(directory);
    const nested = cloneAt(directory, "clone");
    const snapshot = await diskAt(directory).rescue("s");
    for (const repository of [directory, nested])
      expect(box.git(repository, "rev-parse", snapshot.ref)).toBe(box.git(repository, "rev-parse", "HEAD"));
    expect([snapshot.secrets, (await diffSnapshot(snapshot)).patch]).toEqual([[], ""]);
    expect(await new Response(await snapshotPatch(snapshot)).text()).toBe("");
  });

  test("a clean tree on a branch that was made from a snapshot does not show that snapshot's work", async () => {
    const directory = box.repository({ dirty: true });
    const first = await diskAt(directory).rescue("first");
    box.git(directory, "checkout", "--force", "-b", "saved", first.ref);
    expect((await diffSnapshot(await diskAt(directory).rescue("second"))).patch).toBe("");
  });

  test("a path that git refuses is named, and costs no other", async () => {
    const directory = box.repository({ dirty: true });
    put(directory, "GIT~1/config");
    put(directory, "utf16.txt", "odd");
    put(directory, ".gitattributes", "utf16.txt working-tree-encoding=UTF-16\n");
    const snapshot = await diskAt(directory).rescue("s");
    expect(snapshot.leftOut).toEqual([
      { path: "GIT~1/config", reason: "git reserves that name" },
      { path: "utf16.txt", reason: expect.stringMatching(/^git refused it: .*BOM/) },
    ]);
    expect([saved(snapshot, "tracked.txt"), saved(snapshot, "new.txt")]).toEqual(["changed", "new"]);
  });

  test("a file that a filter fails on is saved as it is", async () => {
    box.git(box.root, "config", "--global", "filter.broken.clean", "false");
    box.git(box.root, "config", "--global", "filter.broken.required", "true");
    const directory = box.repository();
    put(directory, "tracked.txt", "same size\n");
    put(directory, ".gitattributes", "*.txt filter=broken\n");
    expect(await changedIn(diskAt(directory))).toEqual([".gitattributes", "tracked.txt"]);
    const snapshot = await diskAt(directory).rescue("s");
    expect([snapshot.leftOut, saved(snapshot, "tracked.txt")]).toEqual([[], "same size"]);
  });

  test("a file that became a folder, and a folder that became a link, are saved", async () => {
    const directory = box.repository();
    put(directory, "folder/old.txt");
    box.commit(directory);
    for (const name of ["tracked.txt", "folder"]) fs.rmSync(`${directory}/${name}`, { recursive: true });
    put(directory, "tracked.txt/inner", "inner");
    fs.symlinkSync("tracked.txt", `${directory}/folder`);
    const snapshot = await diskAt(directory).rescue("s");
    expect([snapshot.leftOut, saved(snapshot, "tracked.txt/inner"), saved(snapshot, "folder")]).toEqual([
      [],
      "inner",
      "tracked.txt",
    ]);
  });

  test.each(["--assume-unchanged", "--skip-worktree"])("a change behind %s is work", async (mark) => {
    const directory = box.repository();
    const name = 'a "quoted"\tname é';
    put(directory, name);
    box.commit(directory);
    box.git(directory, "update-index", mark, name, "tracked.txt");
    put(directory, name, "hidden\n");
    expect(box.git(directory, "status", "--short")).toBe("");
    expect(await changedIn(diskAt(directory))).toEqual([name]);
    expect(saved(await diskAt(directory).rescue("s"), name)).toBe("hidden");
  });

  test("settings that quieten git status hide nothing", async () => {
    const directory = box.repository();
    box.git(directory, "-c", "protocol.file.allow=always", "submodule", "add", box.repository(), "lib");
    box.commit(directory);
    box.git(directory, "config", "status.showUntrackedFiles", "no");
    box.git(directory, "config", "submodule.lib.ignore", "all");
    put(directory, "new.txt");
    put(directory, "lib/tracked.txt", "inside\n");
    expect(box.git(directory, "status", "--short")).toBe("");
    expect(await changedIn(diskAt(directory))).toEqual(["lib/tracked.txt", "new.txt"]);
    expect(saved((await diskAt(directory).rescue("s")).nested[0], "tracked.txt")).toBe("inside");
  });

  test("what a sparse checkout lacks is not deleted, and what is written outside it is saved", async () => {
    const directory = box.repository();
    for (const name of ["in/a", "out/b"]) put(directory, name);
    box.commit(directory);
    box.git(directory, "sparse-checkout", "set", "in");
    expect(await changedIn(diskAt(directory))).toEqual([]);
    put(directory, "out/c", "outside");
    const snapshot = await diskAt(directory).rescue("s");
    expect([saved(snapshot, "out/b"), saved(snapshot, "out/c")]).toEqual(["text", "outside"]);
  });

  test("a staged version that the file no longer has is kept too", async () => {
    const directory = box.repository({ dirty: true });
    box.git(directory, "add", "tracked.txt");
    put(directory, "tracked.txt", "committed\n");
    const { repository, ref, staged } = await diskAt(directory).rescue("s");
    expect([staged, saved({ repository, ref: `${ref}-staged` }, "tracked.txt")]).toEqual([
      ["tracked.txt"],
      "changed",
    ]);
  });

  test("work in nested repositories, ignored or not, is in the check, the patch and the branch", async () => {
    const directory = ignoring("vendor/", "node_modules/");
    const folders = ["node_modules/linked", "plain", "vendor/host/owner/name", "vendor/host/owner/name/in"];
    for (const folder of folders) put(cloneAt(directory, folder), "tracked.txt", `${folder}\n`);
    cloneAt(directory, "vendor/untouched");
    expect(await changedIn(diskAt(directory))).toEqual([
      "node_modules/linked/tracked.txt",
      "plain/",
      "vendor/host/owner/name/in/",
      "vendor/host/owner/name/tracked.txt",
    ]);
    const snapshot = await diskAt(directory).rescue("s");
    await branchFromSnapshot(snapshot, "kept");
    expect(
      snapshot.nested.map(({ repository }) => saved({ repository, ref: "kept" }, "tracked.txt")).sort(),
    ).toEqual(folders);

    for (const folder of folders) box.git(`${directory}/${folder}`, "checkout", "tracked.txt");
    await fs.promises.writeFile(`${directory}.patch`, await snapshotPatch(snapshot));
    box.git(directory, "apply", `${directory}.patch`);
    for (const folder of folders)
      expect(fs.readFileSync(`${directory}/${folder}/tracked.txt`, "utf8")).toBe(`${folder}\n`);
  });

  test("the snapshot of a work tree in an ignored folder outlives that folder", async () => {
    const directory = ignoring(".claude/");
    box.git(directory, "worktree", "add", ".claude/worktrees/side");
    put(directory, ".claude/worktrees/side/aside.txt", "aside\n");
    const snapshot = await diskAt(directory).rescue("s");
    fs.rmSync(`${directory}/.claude`, { recursive: true });
    expect((await diffSnapshot(snapshot)).patch).toMatch(
      /b\/.claude\/worktrees\/side\/aside.txt\n.*\n\+aside/,
    );
  });

  test("a nested repository that is damaged is named, and costs only itself", async () => {
    const directory = ignoring("damaged/");
    put(cloneAt(directory, "damaged"), ".git/index", "nonsense");
    put(directory, "new.txt");
    expect(await changedIn(diskAt(directory))).toEqual(["damaged/", "new.txt"]);
    const snapshot = await diskAt(directory).rescue("s");
    expect([snapshot.leftOut.map((file) => file.path), saved(snapshot, "new.txt")]).toEqual([
      ["damaged/"],
      "text",
    ]);
  });
});

describe("a copy from a remote disk", () => {
  test("has every stash, in order", async () => {
    const directory = box.repository();
    for (const name of ["first", "second", "third"]) {
      put(directory, `${name}.txt`, name);
      box.git(directory, "stash", "push", "--include-untracked", "-m", name);
    }
    const stashes = box.git(directory, "stash", "list");
    const { repository } = await remoteDisk(directory).rescue("s");
    fs.rmSync(directory, { recursive: true });
    expect(box.git(repository, "stash", "list")).toBe(stashes);
    expect(box.git(repository, "show", "stash@{2}^3:first.txt")).toBe("first");
  });

  test("has the commits of a clean clone in an ignored folder", async () => {
    const directory = ignoring("clone/");
    const clone = cloneAt(directory, "clone");
    put(clone, "unpushed.txt");
    box.commit(clone);
    const [{ repository }] = (await remoteDisk(directory).rescue("s")).nested;
    fs.rmSync(directory, { recursive: true });
    expect(saved({ repository, ref: "main" }, "unpushed.txt")).toBe("text");
  });

  test("has the changes in work trees outside the directory, if the disk may be destroyed", async () => {
    const main = box.repository({ dirty: true });
    const [own, other, clean, gone] = ["own", "é", "clean", "gone"].map((name) => `${main}-${name}`);
    for (const tree of [own, other, clean, gone]) box.git(main, "worktree", "add", "--detach", tree);
    fs.rmSync(gone, { recursive: true });
    put(other, "new.txt", "aside");
    expect((await remoteDisk(own).rescue("kept")).outside).toEqual([]);
    const { outside, leftOut } = await remoteDisk(own).rescue("s", undefined, { isAtRisk: true });
    fs.rmSync(main, { recursive: true });
    expect([leftOut, outside.map((tree) => [tree.path, saved(tree, "new.txt")])]).toEqual([
      [],
      [
        [`${main}/`, "new"],
        [`${other}/`, "aside"],
      ],
    ]);
  });

  test("has the contents of LFS files, and names one whose content is gone", async () => {
    box.git(box.root, "lfs", "install", "--skip-repo");
    const directory = box.repository();
    box.git(directory, "lfs", "track", "*.bin");
    for (const name of ["committed", "gone"]) put(directory, `${name}.bin`, name);
    box.commit(directory);
    put(directory, "committed.bin", "stashed");
    box.git(directory, "stash");
    put(directory, "new.bin", "new");
    const id = box.git(directory, "show", "HEAD:gone.bin").match(/sha256:(\w+)/)[1];
    box.git(directory, "rm", "gone.bin");
    fs.rmSync(`${directory}/.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`);

    const { repository, ref, leftOut } = await remoteDisk(directory).rescue("s");
    fs.rmSync(directory, { recursive: true });
    expect(leftOut).toEqual([{ path: "gone.bin", reason: expect.stringContaining("LFS content") }]);
    box.git(repository, "checkout", ref);
    const read = (name) => fs.readFileSync(`${repository}/${name}`, "utf8");
    expect([read("committed.bin"), read("new.bin")]).toEqual(["committed", "new"]);
    box.git(repository, "checkout", "stash", "--", "committed.bin");
    expect(read("committed.bin")).toBe("stashed");
  });

  test("names a file and a folder that cannot be read", async () => {
    const directory = box.repository({ dirty: true });
    for (const name of ["locked.txt", "closed/inside.txt"]) put(directory, name);
    // Root can read anything.
    const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
    if (user.uid) {
      fs.chmodSync(box.root, 0o755);
      for (const name of ["", ...fs.readdirSync(directory, { recursive: true })])
        fs.chownSync(`${directory}/${name}`, user.uid, user.gid);
    }
    for (const name of ["locked.txt", "closed"]) fs.chmodSync(`${directory}/${name}`, 0);
    const snapshot = await remoteDisk(directory, user)
      .rescue("s")
      .finally(() => fs.chmodSync(`${directory}/closed`, 0o700));
    expect([snapshot.leftOut.map((file) => file.path), saved(snapshot, "new.txt")]).toEqual([
      ["locked.txt", "closed/"],
      "new",
    ]);
  });
});

test("a long diff is shortened file by file, so that logs do not push out the work after them", async () => {
  const directory = box.repository({ dirty: true });
  for (const name of ["a.log", "b.log"]) put(directory, name, "a line of the log\n".repeat(50_000));
  const { patch, truncated } = await diffSnapshot(await localDisk(directory).rescue("s"));
  expect([truncated, patch.length < 200_000, patch.includes("+changed")]).toEqual([true, true, true]);
});
