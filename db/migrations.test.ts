import fs from "node:fs";
import { afterAll, expect, test } from "vitest";
import { ROOT, Sandbox } from "@/e2e/support/sandbox";
import { openDatabase } from "./open";

const box = new Sandbox();
afterAll(() => box.close());

test("data in the first format opens whole, and gains what later ones need", async () => {
  const directory = `${box.root}/database`;
  fs.cpSync(process.env.TEST_UNMIGRATED_DATABASE, directory, { recursive: true });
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

test("agents stored without an owner get the one that the records name, and people who have been here are known", async () => {
  const directory = `${box.root}/ownerless`;
  fs.cpSync(process.env.TEST_UNMIGRATED_DATABASE, directory, { recursive: true });
  const old = await openDatabase({ directory, packageRoot: ROOT, migrations: 6 });
  await old.db.$client.exec(`
    insert into users (id, name, email) select 'user_' || name, name, name from unnest(array['ana', 'bo', 'cy', 'new']) name;
    insert into tokens (hash, id, user_id, last_used_at) values ('a', 'tok_bo', 'user_bo', now()), ('b', 'tok_new', 'user_new', null);
    insert into agents (id, name, parent_id, spawned_by, workspace, kind, backend, harness, directory, command, phase, run_id, run_started_at, created_at)
      select id, id, parent, spawner, 'default', 'developer', 'tmux', 'generic', '/', '[]', 'running', id, now(), now() from (values
        ('spawned', null, 'user_ana'), ('child', 'spawned', 'spawned'), ('grandchild', 'child', 'child'),
        ('guest', 'spawned', 'user_bo'), ('under-guest', 'guest', 'guest'), ('by-mcp', null, 'tok_bo'),
        ('by-revoked-mcp', null, 'tok_gone'), ('adopted', null, null), ('by-removed', null, 'user_gone'), ('unknown', null, 'curfew')
      ) as given (id, parent, spawner);
    insert into events (seq, type, agent_id, actor, data, at, channel, demo, summary, hash)
      select seq, type, agent, jsonb_build_object('type', 'person', 'id', 'user_' || who, 'name', who), data::jsonb, now(), 'cli', false, '', '' from (values
        (1, 'agent.adopted', 'adopted', 'cy', '{}'), (2, 'agent.spawned', 'by-removed', 'gone', '{}'),
        (3, 'agent.adopted', 'spawned', 'cy', '{}'), (4, 'token.created', null, 'ana', '{"tokenId": "tok_gone", "userId": "user_cy"}')
      ) as given (seq, type, agent, who, data);`);
  await old.close();

  const { db, close } = await openDatabase({ directory, packageRoot: ROOT });
  const pairs = async (query: string) =>
    Object.fromEntries((await db.$client.query<unknown[]>(query, [], { rowMode: "array" })).rows);
  const person = (name: string) => ({ id: `user_${name}`, name });
  expect(await pairs("select id, owner from agents")).toEqual({
    spawned: person("ana"),
    child: person("ana"),
    grandchild: person("ana"),
    guest: person("bo"),
    "under-guest": person("bo"),
    "by-mcp": person("bo"),
    "by-revoked-mcp": person("cy"),
    adopted: person("cy"),
    "by-removed": person("gone"),
    unknown: null,
  });
  expect(await pairs("select name, has_signed_in from users")).toEqual({
    ana: true,
    bo: true,
    cy: true,
    new: false,
  });
  await close();
});
