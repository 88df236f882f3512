// Loaded into a server under test with --import. It injects faults from outside, so the product needs no hooks.
import fs from "node:fs";
import { PGlite } from "@electric-sql/pglite";

const read = (name) => {
  const file = `${process.env.CURFEW_HOME}/${name}`;
  return fs.existsSync(file) ? Number(fs.readFileSync(file, "utf8")) : null;
};

// A step ends with a transaction. The file `crash-at` counts down the moments just before and just after each.
function passMoment() {
  const left = read("crash-at");
  if (left === null) return;
  if (left > 0) return fs.writeFileSync(`${process.env.CURFEW_HOME}/crash-at`, String(left - 1));
  fs.rmSync(`${process.env.CURFEW_HOME}/crash-at`);
  process.kill(process.pid, "SIGKILL");
}

const { transaction } = PGlite.prototype;
PGlite.prototype.transaction = async function (work) {
  passMoment();
  const result = await transaction.call(this, work);
  passMoment();
  return result;
};

// The file `clock-ahead` moves the wall clock and not the monotonic one, as waking from sleep does.
let aheadMs = 0;
setInterval(() => {
  aheadMs = read("clock-ahead") ?? 0;
}, 100).unref();
globalThis.Date = new Proxy(Date, {
  construct: (Real, args, target) =>
    Reflect.construct(Real, args.length > 0 ? args : [Real.now() + aheadMs], target),
  get: (Real, key) => (key === "now" ? () => Real.now() + aheadMs : Real[key]),
});
