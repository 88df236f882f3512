import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { afterAll, expect, test, vi } from "vitest";
import { put, remoteDiskIn } from "@/e2e/support/disks";
import { Sandbox } from "@/e2e/support/sandbox";
import { diffSnapshot, snapshotPatch } from "./diff";
import { localDisk } from "./disk";
import { Redactor } from "./redactor";
import { hasSecretName } from "./secret-files";

const box = new Sandbox();
vi.stubEnv("HOME", box.root);
afterAll(() => box.close());

const KEY = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }).toString();
const KEY_BODY = KEY.split("\n")[1];

test("files that hold secrets are told from their templates, and from code", () => {
  const secret =
    ".env a/.env.local .ENV prod.env prod.env.local env.production .envrc .env-test .env~ id_rsa id_ed25519_work a.pem a.key.bak";
  const plain = ".env.example id_rsa.pub env.ts vite.env.ts .env/site.py .environment keys.ts secrets.ts";
  expect(secret.split(" ").filter((name) => !hasSecretName(name))).toEqual([]);
  expect(plain.split(" ").filter(hasSecretName)).toEqual([]);
});

test.each([
  ["on this machine", localDisk],
  ["on a remote disk", (directory) => remoteDiskIn(box, directory)],
])("%s a snapshot keeps secrets and names them, and no diff or patch has them", async (_, diskAt) => {
  const directory = box.repository();
  for (const name of ["changed.env", "deleted.env"]) put(directory, name, "OLD=hush\n");
  box.commit(directory);
  box.git(directory, "clone", box.repository(), "inner");
  const secrets = {
    ".env": "A=hush\n",
    'a "b"\né/.env.local': "A=hush",
    "account.json": JSON.stringify({ private_key: KEY }),
    "changed.env": "NEW=hush\n",
    deploy: KEY,
    "inner/.env": "A=hush\n",
    "store.p12": "\0hush",
  };
  const plain = {
    ".env.example": "A=\n",
    "b.bin": "\0\x01",
    "z.ts": 'const first = "-----BEGIN PRIVATE KEY-----";\n',
  };
  for (const [name, content] of Object.entries({ ...secrets, ...plain })) put(directory, name, content);
  fs.rmSync(`${directory}/deleted.env`);
  box.git(directory, "add", ".env", "deploy", "z.ts");

  const snapshot = await diskAt(directory).rescue("s");
  expect(snapshot.secrets.sort()).toEqual(Object.keys(secrets));
  expect(box.git(snapshot.repository, "show", `${snapshot.ref}:.env`)).toBe("A=hush");
  const patch = await text(await snapshotPatch(snapshot));
  for (const shown of [(await diskAt(directory).diff()).patch, (await diffSnapshot(snapshot)).patch, patch]) {
    expect(shown).not.toContain("hush");
    expect(shown).not.toContain(KEY_BODY);
    expect(shown).toMatch(/\.env.*\n?.*may hold secrets|may hold secrets: "\.env"/);
    expect(shown).toContain("+const first");
  }

  const fresh = box.repository();
  fs.writeFileSync(`${fresh}.patch`, patch);
  box.git(fresh, "apply", `${fresh}.patch`);
  expect(fs.readdirSync(fresh).sort()).toEqual([...Object.keys(plain), ".git", "tracked.txt"].sort());
});

test("a patch is redacted alike wherever its chunks end", async () => {
  const part = (name) => `diff --git a/${name} b/${name}\n@@ -0,0 +1 @@\n+diff --git a/x b/x\n+in ${name}\n`;
  const patch = Buffer.from(["a", ".env", "b", "c.pem"].map(part).join(""));
  for (let size = 1; size < 40; size++) {
    const chunks = Array.from({ length: patch.length }, (_, at) =>
      patch.subarray(at * size, (at + 1) * size),
    );
    const redactor = new Redactor(({ path }) => `no ${path}\n`);
    expect(await text(Readable.from(chunks).pipe(redactor))).toBe(
      `${part("a")}no .env\n${part("b")}no c.pem\n`,
    );
  }
});
