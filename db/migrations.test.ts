import { afterAll, expect, test } from "vitest";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { initialiseDatabase } from "./initialise";
import { openDatabase } from "./open";

const box = new Sandbox();
afterAll(() => box.close());

test("data in the first format opens whole, and gains what later ones need", async () => {
  const directory = `${box.root}/database`;
  await initialiseDatabase(directory, ROOT);
  const old = await openDatabase({ directory, packageRoot: ROOT, migrations: 2 });
  await old.db.$client.exec(`
    insert into users (id, name, email, role) values ('user_1', 'first', 'admin@curfew.invalid', 'admin');
    insert into agents (id, name, workspace, kind, backend, harness, directory, command, phase, run_id, screen_hash, run_started_at, created_at, ended_at)
      values ('ag_1', 'old', 'default', 'developer', 'tmux', 'generic', '/', '[]', 'terminated', 'run_1', 'last', now(), now(), now());
    insert into tokens (hash, user_id, agent_id) values ('local', 'user_1', null), ('own', null, 'ag_1');
    insert into texts values ('last', 'its last screen'), ('replaced', 'an earlier one');`);
  await old.close();

  const { db, close } = await openDatabase({ directory, packageRoot: ROOT });
  const rows = async (query: string) => (await db.$client.query(query, [], { rowMode: "array" })).rows;
  expect(await rows("select hash, label, expires_at, id like 'tok_%' from tokens order by 1")).toEqual([
    ["local", "client.json", null, true],
    ["own", null, null, true],
  ]);
  expect(await rows("select text, agent_id from texts join text_uses using (hash) order by 1")).toEqual([
    ["an earlier one", ""],
    ["its last screen", "ag_1"],
  ]);
  expect(await rows("select holder, own_only from standing_approvals")).toEqual([["agents", true]]);
  await close();
});
