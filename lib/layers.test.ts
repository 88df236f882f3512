// The layout in docs/architecture.md, checked on every import. Those of types count too.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";

const ROOT = path.dirname(import.meta.dirname);

/** A folder imports only from those after it. */
const LAYERS = [
  "app/",
  "components/",
  ...["cli", "server", "mcp", "api", "supervisor", "use-cases"].map((name) => `lib/${name}/`),
  ...["schedules", "offline", "requests", "budgets", "steps", "runs"].map((name) => `lib/lifecycle/${name}/`),
  ...["runtime", "store", "config"].map((name) => `lib/${name}/`),
  ...["other-tools", "drivers", "harnesses", "git", "processes"].map((name) => `lib/backends/${name}/`),
  "lib/model/",
  "lib/util/",
  "db/",
];

const IMPORT =
  /^(?:import|export) (type )?[^;]*? from "([@.][^"]*)"|\bimport\("([@.][^"]*)"\)|^import "([@.][^"]*)"/gm;

const sources = ["app", "components", "lib", "db"]
  .flatMap((top) => fs.readdirSync(path.join(ROOT, top), { recursive: true }).map((file) => `${top}/${file}`))
  .filter((file) => /(?<!\.test|\.test-d)\.tsx?$/.test(file));

const imports = sources.flatMap((from) =>
  [...fs.readFileSync(path.join(ROOT, from), "utf8").matchAll(IMPORT)].flatMap(([, type, ...found]) => {
    const name = found.find(Boolean);
    const base = name.startsWith("@/") ? name.slice(2) : path.join(path.dirname(from), name);
    const to = [".ts", ".tsx", "/index.ts"].map((end) => base + end).find((file) => sources.includes(file));
    return to ? [{ from, to, isType: Boolean(type) }] : [];
  }),
);

const layerOf = (file) => LAYERS.findIndex((folder) => file.startsWith(folder));
const where = (isWrong) => imports.filter(isWrong).map(({ from, to }) => `${from} → ${to}`);

/** Whatever is left once all that imports nothing, and all that nothing imports, has been taken away. */
function inCircles(links) {
  const [importers, imported] = ["from", "to"].map((end) => new Set(links.map((link) => link[end])));
  const left = links.filter(({ from, to }) => from !== to && importers.has(to) && imported.has(from));
  return left.length < links.length
    ? inCircles(left)
    : [...new Set(left.map(({ from, to }) => `${from} → ${to}`))];
}

test("every file is in a layer, and its imports are seen", () => {
  expect(sources.filter((file) => layerOf(file) === -1)).toEqual([]);
  expect(imports).toContainEqual({
    from: "lib/runtime/write.ts",
    to: "lib/runtime/runtime.ts",
    isType: true,
  });
});

test("no import runs upward", () => {
  expect(where(({ from, to }) => layerOf(to) < layerOf(from))).toEqual([]);
});

test("backends know nothing of the database or of the model", () => {
  expect(where(({ from, to }) => from.startsWith("lib/backends/") && /^(db|lib\/model)\//.test(to))).toEqual(
    [],
  );
});

test("components take values only from what is safe in a browser", () => {
  const isSafe = /^(components\/|lib\/(model|util)\/|db\/types)/;
  expect(
    where(({ from, to, isType }) => from.startsWith("components/") && !isType && !isSafe.test(to)),
  ).toEqual([]);
});

test("only the routes load the shapes, so zod stays out of the browser and out of a command's start", () => {
  const mayLoad = /^lib\/(api|model\/shapes)\//;
  expect(
    where(({ from, to, isType }) => to.startsWith("lib/model/shapes/") && !isType && !mayLoad.test(from)),
  ).toEqual([]);
});

test("no files import each other in a circle, and no folders of use cases do", () => {
  const folderOf = (file) => file.match(/^lib\/use-cases\/[^/]+/)?.[0] ?? file;
  expect(inCircles(imports)).toEqual([]);
  expect(inCircles(imports.map(({ from, to }) => ({ from: folderOf(from), to: folderOf(to) })))).toEqual([]);
  expect(
    inCircles([
      { from: "a", to: "b" },
      { from: "b", to: "a" },
      { from: "c", to: "a" },
    ]),
  ).toEqual(["a → b", "b → a"]);
});

test("the architecture page names only files that exist", () => {
  const page = fs.readFileSync(path.join(ROOT, "docs/architecture.md"), "utf8");
  const named = [...page.matchAll(/`([\w/-]+\.ts)`/g)].map(([, file]) => file);
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((file) => !sources.some((source) => `/${source}`.endsWith(`/${file}`)))).toEqual([]);
});

test("only the store batches queries", () => {
  const isBatching = (file) =>
    /batched(Write)?\(async \((db|tx)\b/.test(fs.readFileSync(path.join(ROOT, file), "utf8"));
  expect(new Set(sources.filter(isBatching).map((file) => file.split("/")[1]))).toEqual(new Set(["store"]));
});
