import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { afterAll, describe, expect, test, vi } from "vitest";
import { put, remoteDiskIn } from "@/e2e/support/disks";
import { Sandbox } from "@/e2e/support/sandbox";
import { localDisk } from "../disk";
import { decodeUtf8 } from "../file-names";
import { Repository } from "../repository";
import { driftOf } from "./drift";
import { putBack } from "./put-back";

const box = new Sandbox();
vi.stubEnv("HOME", box.root);
afterAll(() => box.close());

const read = (directory, name) => fs.readFileSync(`${directory}/${name}`, "utf8");
const statesIn = ({ parts }) =>
  Object.fromEntries(
    parts.flatMap((part) => part.files.map(({ path, state }) => [part.path + decodeUtf8(path), state])),
  );

/** Takes a snapshot, and returns the way to compare the directory with it. */
async function save(disk, directory) {
  const snapshot = await disk.rescue("s");
  return async () => driftOf(await (disk.openRemote?.(null) ?? Repository.open(directory)), snapshot);
}

function discardWork(directory) {
  box.git(directory, "reset", "--hard");
  box.git(directory, "clean", "-fd");
}

describe.each([
  ["on this machine", localDisk],
  ["on a remote disk", (directory) => remoteDiskIn(box, directory)],
])("%s", (_, diskAt) => {
  test("missing files come back, another version stays, and the index and HEAD are not touched", async () => {
    const directory = box.repository();
    put(directory, "doomed.txt");
    box.commit(directory);
    fs.rmSync(`${directory}/doomed.txt`);
    put(directory, "tracked.txt", "the agent's\n");
    put(directory, 'deep/é "run".sh', "new\n");
    fs.chmodSync(`${directory}/deep/é "run".sh`, 0o755);
    fs.symlinkSync("tracked.txt", `${directory}/link`);
    box.git(directory, "clone", box.repository(), "clone");
    put(directory, "clone/inner.txt", "inner\n");
    const compare = await save(diskAt(directory), directory);
    expect(statesIn(await compare())).toEqual({});

    for (const folder of [directory, `${directory}/clone`]) discardWork(folder);
    put(directory, "later.txt");
    const gitFiles = () => ["index", "HEAD"].map((name) => fs.readFileSync(`${directory}/.git/${name}`));
    const before = gitFiles();
    const drift = await compare();
    expect(statesIn(drift)).toEqual({
      "clone/inner.txt": "missing",
      'deep/é "run".sh': "missing",
      "doomed.txt": "back",
      "later.txt": "other",
      link: "missing",
      "tracked.txt": "changed",
    });
    expect(await putBack(drift)).toEqual({ putBack: 3, setAside: 1, failed: [] });
    expect(gitFiles()).toEqual(before);
    const names = ["tracked.txt", ".curfew-rescued/s/tracked.txt", "clone/inner.txt", "doomed.txt"];
    expect(names.map((name) => read(directory, name))).toEqual([
      "committed\n",
      "the agent's\n",
      "inner\n",
      "text\n",
    ]);
    expect(fs.statSync(`${directory}/deep/é "run".sh`).mode & 0o100).toBe(0o100);
    expect(fs.readlinkSync(`${directory}/link`)).toBe("tracked.txt");
    expect(box.git(directory, "status", "--short")).not.toContain("curfew-rescued");
    expect(statesIn(await compare())).toEqual({
      "doomed.txt": "back",
      "later.txt": "other",
      "tracked.txt": "set-aside",
    });
  });

  test("a file that appears after the comparison is not overwritten, and no link is followed", async () => {
    const [directory, elsewhere] = [box.repository(), box.directory()];
    for (const name of ["a.txt", "folder/b.txt", "late/c.txt"]) put(directory, name, "the agent's\n");
    const compare = await save(diskAt(directory), directory);
    discardWork(directory);
    fs.symlinkSync(elsewhere, `${directory}/folder`);
    const drift = await compare();
    put(directory, "a.txt", "someone's\n");
    fs.symlinkSync(elsewhere, `${directory}/late`);
    expect(await putBack(drift)).toEqual({ putBack: 0, setAside: 1, failed: ["a.txt", "late/c.txt"] });
    expect([read(directory, "a.txt"), fs.readdirSync(elsewhere)]).toEqual(["someone's\n", []]);
  });

  test("work that was committed still matches, and a file that a later commit removed stays away", async () => {
    const directory = box.repository();
    put(directory, "new.txt");
    const compare = await save(diskAt(directory), directory);
    box.commit(directory);
    expect(statesIn(await compare())).toEqual({});
    fs.rmSync(`${directory}/tracked.txt`);
    box.commit(directory);
    expect(statesIn(await compare())).toEqual({ "tracked.txt": "other" });
  });

  test("an LFS file comes back with its contents, and nothing is fetched for one whose contents are not there", async () => {
    const directory = box.repository();
    const asked = [];
    const server = http.createServer((request, response) =>
      response.writeHead(404).end(String(asked.push(request.url))),
    );
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    put(directory, ".lfsconfig", `[lfs]\nurl = http://127.0.0.1:${server.address().port}\n`);
    box.git(directory, "lfs", "install", "--local");
    box.git(directory, "lfs", "track", "*.bin");
    box.commit(directory);
    put(directory, "model.bin", "weights\n");
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`;
    put(directory, "absent.bin", pointer);
    const compare = await save(diskAt(directory), directory);
    discardWork(directory);
    expect(await putBack(await compare())).toEqual({ putBack: 2, setAside: 0, failed: [] });
    server.close();
    expect([read(directory, "model.bin"), read(directory, "absent.bin"), asked]).toEqual([
      "weights\n",
      pointer,
      [],
    ]);
  });
});
