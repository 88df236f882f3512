import type { DBAdapter, DBAdapterInstance } from "better-auth";
import { drizzleAdapter } from "better-auth/adapters/drizzle";
import type { Database, OpenDatabase, Transaction } from "@/db/database";
import { accounts, sessions, users, verifications } from "@/db/schema";

const SCHEMA = { user: users, session: sessions, account: accounts, verification: verifications };

/** better-auth's access to the database, with each of its writes sent through `write`. */
export function guardedAdapter(db: Database, write: OpenDatabase["write"]): DBAdapterInstance {
  return (options) => {
    const adapterOn = (handle: Database | Transaction): DBAdapter =>
      drizzleAdapter(handle, { provider: "pg", schema: SCHEMA })(options);
    const writing = <Result>(work: (adapter: DBAdapter) => Promise<Result>): Promise<Result> =>
      write((tx) => work(adapterOn(tx)));
    // Listed one by one, so that a method added by a later version fails to compile instead of bypassing `write`.
    const { id, options: adapterOptions, findOne, findMany, count } = adapterOn(db);
    const guarded: DBAdapter = {
      ...{ id, options: adapterOptions, findOne, findMany, count },
      create: (input) => writing((adapter) => adapter.create(input)),
      update: (input) => writing((adapter) => adapter.update(input)),
      updateMany: (input) => writing((adapter) => adapter.updateMany(input)),
      delete: (input) => writing((adapter) => adapter.delete(input)),
      deleteMany: (input) => writing((adapter) => adapter.deleteMany(input)),
      consumeOne: (input) => writing((adapter) => adapter.consumeOne(input)),
      incrementOne: (input) => writing((adapter) => adapter.incrementOne(input)),
      // As in the plain adapter, there is no real transaction: each statement commits by itself.
      transaction: (work) => work(guarded),
    };
    return guarded;
  };
}
