import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { put, remoteDiskIn } from "@/e2e/support/disks";
import { Sandbox } from "@/e2e/support/sandbox";
import { diffSnapshot, snapshotPatch } from "./diff";
import { localDisk } from "./disk";
import { confinedMachine } from "./machines/local-machine";
import { branchFromSnapshot } from "./snapshots/saved";

const box = new Sandbox();
/** The file's text is a script, which runs before each git. */
const beforeGit = box.intercept("git", `. ${box.root}/git-fault`);
vi.stubEnv("HOME", box.root);
vi.stubEnv("PATH", box.env.PATH);
afterAll(() => box.close());

const confined = confinedMachine(box.home);
const boundDisk = (directory) => localDisk(directory, confined);
const remoteDisk = (directory) => remoteDiskIn(box, directory);
const saved = ({ repository, ref }, file) => box.git(repository, "show", `${ref}:${file}`);
const changedIn = async (disk) => (await disk.checkWork()).files.map((file) => file.path).sort();
const addConfig = (file, lines) => fs.appendFileSync(file, `${lines}\n`, "latin1");
/** Git must read a file to tell whether it has changed, if only its time has. */
const touch = (file) => fs.utimesSync(file, 1000, 1000);
const hasReftable = /^git version (2\.(4[5-9]|[5-9]\d)|3)/.test(box.git(box.root, "--version"));

/** Everything that Curfew does with a repository. */
async function useFully(disk) {
  expect((await disk.checkWork()).state).toBe("repository");
  await disk.diff();
  const snapshot = await disk.rescue("s");
  await diffSnapshot(snapshot);
  await text(await snapshotPatch(snapshot));
  await branchFromSnapshot(snapshot, "kept");
  return snapshot;
}

async function expectRefused(disk, cause) {
  expect(await disk.checkWork()).toEqual({ state: "unreadable", cause: expect.stringContaining(cause) });
  await expect(disk.rescue("s")).rejects.toThrow(cause);
}

/** Rewrites a path in the index, as git itself never would. Both are of one length. */
function forgeIndex(directory, from, to) {
  const file = `${directory}/.git/index`;
  const body = Buffer.from(fs.readFileSync(file, "latin1").slice(0, -20).replace(from, to), "latin1");
  fs.writeFileSync(file, Buffer.concat([body, createHash("sha1").update(body).digest()]));
}

describe.each([
  ["on this machine", localDisk],
  ["bound into a container", boundDisk],
  ["on a remote disk", remoteDisk],
])("%s", (_, diskAt) => {
  test("no program runs that a config, an include, a hook or a nested repository names", async () => {
    const directory = box.repository();
    const trap = box.program("trap-program", `echo "$@" >>${directory}.ran; cat`);
    box.git(directory, "-c", "protocol.file.allow=always", "submodule", "add", box.repository(), "lib");
    for (const name of ["included", "tree", "big"]) put(directory, name);
    box.commit(directory);
    box.git(directory, "config", "extensions.worktreeConfig", "true");
    const extension = `[lfs "extension.x"]\nclean = ${trap} lfs\nsmudge = ${trap}\npriority = 0`;
    for (const [tree, git] of [
      [directory, `${directory}/.git`],
      [`${directory}/lib`, `${directory}/.git/modules/lib`],
    ]) {
      addConfig(
        `${git}/config`,
        `[filter "x\xff"]\nclean = ${trap} bytes\n[filter "lfs"]\nprocess = ${trap}`,
      );
      addConfig(`${git}/config`, `[diff "d"]\ntextconv = ${trap}\n[core]\nfsmonitor = ${trap}\n${extension}`);
      addConfig(`${git}/config`, `[hook "h"]\nevent = reference-transaction\ncommand = ${trap}`);
      addConfig(`${git}/config`, "[include]\npath = more");
      addConfig(`${git}/more`, `[filter "a=b"]\nclean = ${trap} include`);
      addConfig(`${git}/config.worktree`, `[filter "w\xfe"]\nclean = ${trap} worktree`);
      addConfig(`${tree}/.lfsconfig`, extension);
      addConfig(
        `${tree}/.gitattributes`,
        "*.txt filter=x\xff diff=d\nincluded filter=a=b\ntree filter=w\xfe",
      );
      addConfig(`${tree}/.gitattributes`, "big filter=lfs");
      fs.copyFileSync(trap, `${git}/hooks/reference-transaction`);
      for (const name of ["included", "tree", "big"]) put(tree, name, "next\n");
      put(tree, "tracked.txt", "same size\n");
    }
    const snapshot = await useFully(diskAt(directory));
    expect(fs.existsSync(`${directory}.ran`) && fs.readFileSync(`${directory}.ran`, "utf8")).toBe(false);
    expect([snapshot, ...snapshot.nested].map((part) => saved(part, "included"))).toEqual(["next", "next"]);
  });

  test("nor a filter that is added between two of Curfew's calls", async () => {
    const directory = box.repository();
    put(directory, "tracked.txt", "same size\n");
    const define = `printf '[filter "f%s"]\\nclean = touch ${directory}.ran\\n' $$ >>${directory}/.git/config`;
    fs.writeFileSync(beforeGit, `${define}; echo "* filter=f$$" >${directory}/.git/info/attributes`);
    onTestFinished(() => fs.rmSync(beforeGit));
    await useFully(diskAt(directory));
    expect(fs.existsSync(`${directory}.ran`)).toBe(false);
  });

  test.each([
    ["url = ext::TRAP", '[protocol "ext"]\nallow = always'],
    ["url = /no/such/place\nuploadpack = TRAP", ""],
  ])("nor what a partial clone's remote names: %j", async (remote, more) => {
    const directory = box.repository({ dirty: true });
    const trap = box.program("fetch-trap", `touch ${directory}.ran`);
    const id = box.git(directory, "rev-parse", "HEAD:tracked.txt");
    fs.rmSync(`${directory}/.git/objects/${id.slice(0, 2)}/${id.slice(2)}`);
    addConfig(
      `${directory}/.git/config`,
      `[remote "o"]\npromisor = true\n${remote.replace("TRAP", trap)}\n${more}`,
    );
    await expect(diskAt(directory).diff()).rejects.toThrow();
    expect(fs.existsSync(`${directory}.ran`)).toBe(false);
  });

  test("core.worktree does not move the check or the snapshot", async () => {
    const [directory, other] = [box.repository({ dirty: true }), box.directory()];
    put(other, "private.txt");
    box.git(directory, "config", "core.worktree", other);
    expect(await changedIn(diskAt(directory))).toEqual(["new.txt", "tracked.txt"]);
    const { repository, ref } = await diskAt(directory).rescue("s");
    expect(box.git(repository, "ls-tree", "--name-only", ref)).toBe("new.txt\ntracked.txt");
  });

  test("a .git or a commondir that leads to another's repository is refused", async () => {
    const other = box.repository();
    box.git(other, "worktree", "add", "--detach", `${other}-tree`);
    box.git(other, "-c", "protocol.file.allow=always", "submodule", "add", box.repository(), "lib");
    const [entry] = fs.readdirSync(`${other}/.git/worktrees`);
    for (const target of [".git", `.git/worktrees/${entry}`, ".git/modules/lib"]) {
      const [byFile, byLink] = [box.directory(), box.directory()];
      put(byFile, ".git", `gitdir: ${other}/${target}\n`);
      fs.symlinkSync(`${other}/${target}`, `${byLink}/.git`);
      for (const directory of [byFile, byLink]) await expectRefused(diskAt(directory), "another work tree's");
    }
    const directory = box.repository();
    put(directory, ".git/commondir", `${other}/.git\n`);
    put(directory, ".git/gitdir", `${directory}/.git\n`);
    await expectRefused(diskAt(directory), "commondir");
    expect(box.git(other, "for-each-ref", "refs/curfew")).toBe("");
  });

  test("an index that names a path outside the work tree reveals nothing", async () => {
    const directory = box.repository();
    put(box.work, "outside.txt", "private\n");
    put(directory, "aa/outside.txt");
    box.git(directory, "add", "aa");
    forgeIndex(directory, "aa/outside", "../outside");
    await expectRefused(diskAt(directory), "outside its work tree");
    expect((await diskAt(directory).diff()).patch).not.toContain("private");
  });

  test("the repository's line ends, modes and case, and the user's excludes, still count", async () => {
    put(box.root, ".config/git/ignore", "*.mine\n");
    const directory = box.repository();
    for (const setting of ["autocrlf true", "fileMode false", "ignoreCase true"])
      box.git(directory, "config", ...`core.${setting}`.split(" "));
    put(directory, "crlf.txt", "one\r\n");
    put(directory, ".gitignore", "*.log\n");
    box.commit(directory);
    touch(`${directory}/crlf.txt`);
    fs.chmodSync(`${directory}/tracked.txt`, 0o755);
    for (const name of ["LOUD.LOG", "notes.mine", "new.txt"]) put(directory, name);
    expect(await changedIn(diskAt(directory))).toEqual(["new.txt"]);
  });

  test.for([
    ["SHA-256", ["--object-format=sha256"]],
    ["reftable", ["--ref-format=reftable"]],
  ])(
    "a linked work tree with a sparse index is read and saved, in %s",
    async ([format, options], { skip }) => {
      skip(format === "reftable" && !hasReftable, "reftable needs git 2.45");
      const main = box.directory();
      box.git(main, "init", ...options);
      for (const name of ["in/a", "out/b"]) put(main, name);
      box.commit(main);
      const tree = `${main}-tree`;
      box.git(main, "worktree", "add", "-b", "side", tree);
      box.git(tree, "sparse-checkout", "set", "--cone", "--sparse-index", "in");
      put(tree, "in/a", "changed\n");
      expect(await diskAt(tree).checkWork()).toMatchObject({ branch: "side", files: [{ path: "in/a" }] });
      const { repository } = await useFully(diskAt(tree));
      expect(["in/a", "out/b"].map((file) => saved({ repository, ref: "kept" }, file))).toEqual([
        "changed",
        "text",
      ]);
    },
  );

  test("a shallow clone's commits are counted and saved", async () => {
    const [origin, clone] = [box.repository({ dirty: true }), box.directory()];
    box.commit(origin);
    box.git(clone, "clone", "--depth=1", `file://${origin}`, ".");
    box.git(clone, "commit", "--allow-empty", "-m", "local");
    expect((await diskAt(clone).checkWork()).unpushed).toBe(1);
    const { repository, ref } = await diskAt(clone).rescue("s");
    expect(box.git(repository, "rev-list", "--count", ref)).toBe("2");
  });

  test("LFS that only the repository set up still works, in a linked work tree too", async () => {
    const main = box.repository();
    box.git(main, "lfs", "install", "--local");
    box.git(main, "lfs", "track", "*.bin");
    put(main, "old.bin", "old");
    box.commit(main);
    const tree = `${main}-tree`;
    box.git(main, "worktree", "add", "--detach", tree);
    touch(`${tree}/old.bin`);
    put(tree, "new.bin", "new");
    expect(await changedIn(diskAt(tree))).toEqual(["new.bin"]);
    const { repository, ref } = await diskAt(tree).rescue("s");
    box.git(repository, "checkout", "--force", ref);
    expect(fs.readFileSync(`${repository}/new.bin`, "utf8")).toBe("new");
  });
});

test("a partial clone on a remote disk fetches what its copy needs", async () => {
  const [origin, clone] = [box.repository({ dirty: true }), box.directory()];
  box.commit(origin);
  box.git(origin, "config", "uploadpack.allowFilter", "true");
  box.git(clone, "clone", "--filter=blob:none", `file://${origin}`, ".");
  const { repository } = await remoteDisk(clone).rescue("s");
  expect(saved({ repository, ref: "main~1" }, "tracked.txt")).toBe("committed");
});

test("a pipe in place of .git or its config holds nothing up", async () => {
  const [bare, directory] = [box.directory(), box.repository()];
  fs.rmSync(`${directory}/.git/config`);
  execFileSync("mkfifo", [`${bare}/.git`, `${directory}/.git/config`]);
  await expectRefused(localDisk(bare), "leads to no repository");
  await expectRefused(localDisk(directory), "not a file");
});

describe("what only an agent with Curfew's own rights may do", () => {
  test("borrowing another repository's objects", async () => {
    const clone = box.directory();
    box.git(clone, "clone", "--shared", box.repository(), ".");
    put(clone, "new.txt");
    await expectRefused(boundDisk(clone), "borrows another repository's objects");
    const snapshot = await useFully(localDisk(clone));
    await expect(diffSnapshot(snapshot, confined)).rejects.toThrow("borrows");
  });

  test("keeping its git directory elsewhere, unless that names the work tree", async () => {
    const directory = box.repository({ dirty: true });
    box.git(directory, "init", "--separate-git-dir", `${directory}-git`);
    expect(await changedIn(localDisk(directory))).toEqual(["new.txt", "tracked.txt"]);
    await expectRefused(boundDisk(directory), "does not name this work tree");
    box.git(directory, "config", "core.worktree", directory);
    expect(await changedIn(boundDisk(directory))).toEqual(["new.txt", "tracked.txt"]);
  });

  test.each(["index", "objects/pack", "logs/refs/heads/main"])("linking .git/%s elsewhere", async (name) => {
    const directory = box.repository();
    fs.renameSync(`${directory}/.git/${name}`, `${directory}-moved`);
    fs.symlinkSync(`${directory}-moved`, `${directory}/.git/${name}`);
    expect(await changedIn(localDisk(directory))).toEqual([]);
    await expectRefused(boundDisk(directory), `${name} in its git directory is a link`);
  });

  test("replacing its directory with a link", async () => {
    const link = `${box.directory()}/link`;
    fs.symlinkSync(box.repository(), link);
    expect(await changedIn(localDisk(link))).toEqual([]);
    await expectRefused(boundDisk(link), "replaced by a link");
  });

  test("choosing one of the user's filters, or a file outside for git to read", async () => {
    const directory = box.repository();
    box.git(box.root, "config", "--global", "filter.mine.clean", "tr a-z A-Z");
    put(box.root, "patterns", "hidden.txt\n");
    box.git(directory, "config", "core.excludesFile", `${box.root}/patterns`);
    put(directory, ".git/info/attributes", "new.txt filter=mine\n");
    for (const name of ["new.txt", "hidden.txt"]) put(directory, name);
    expect(await changedIn(localDisk(directory))).toEqual(["new.txt"]);
    expect(await changedIn(boundDisk(directory))).toEqual(["hidden.txt", "new.txt"]);
    expect(saved(await localDisk(directory).rescue("own"), "new.txt")).toBe("TEXT");
    expect(saved(await boundDisk(directory).rescue("bound"), "new.txt")).toBe("text");
  });
});

test.runIf(process.getuid() === 0)(
  "another user's repository is read only if it is a safe.directory",
  async () => {
    const directory = box.repository();
    fs.chownSync(directory, 65534, 65534);
    await expectRefused(localDisk(directory), "safe.directory");
    box.git(box.root, "config", "--global", "safe.directory", directory);
    expect(await changedIn(localDisk(directory))).toEqual([]);
    put(directory, ".git/objects/info/alternates", `${box.repository()}/.git/objects\n`);
    await expectRefused(localDisk(directory), "borrows");
  },
);

test("a work check takes three git calls, and its config is parsed again only when it has changed", async () => {
  const directory = box.repository({ dirty: true });
  addConfig(`${directory}/.git/config`, "# A text that no other test's config has.");
  const disk = localDisk(directory);
  const calls = `${box.root}/calls`;
  fs.writeFileSync(beforeGit, `printf . >>${calls}`);
  onTestFinished(() => fs.rmSync(beforeGit));
  await disk.checkWork();
  expect(fs.statSync(calls).size).toBe(3);
  await disk.rescue("s");
  expect(fs.statSync(calls).size).toBe(3 + 9);
  await disk.checkWork();
  expect(fs.statSync(calls).size).toBe(3 + 9 + 2);
  addConfig(`${directory}/.git/config`, "[core]\nbare = true");
  expect(await disk.checkWork()).toEqual({ state: "no-repository" });
});
