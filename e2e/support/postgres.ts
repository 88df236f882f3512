import pg from "pg";
import { Curfew } from "./curfew";
import type { Testbed } from "./testbeds";

export async function query(url: string, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

let databases = 0;

export async function newDatabase({ env }: Testbed) {
  const name = `curfew_${++databases}`;
  await query(env.DATABASE_URL, `create database ${name}`);
  return env.DATABASE_URL.replace(/postgres$/, name);
}

/** A server with a home of its own, on a shared database. */
export function replicaOn(url: string, machine: string, options = {}) {
  const curfew = new Curfew({ template: false, ...options });
  curfew.env.CURFEW_DATABASE_URL = url;
  return curfew.configure({ replica: { machine } });
}
