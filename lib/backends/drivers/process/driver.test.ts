import fs from "node:fs";
import { afterAll, expect, test } from "vitest";
import { DriverBench } from "@/e2e/support/drivers";
import { until } from "@/e2e/support/processes";
import { sh } from "@/e2e/support/programs";

const bench = new DriverBench("process");
afterAll(() => bench.close());

test("40 MB of output takes at most 12 MB of disk, and its end is kept", async () => {
  const run = await bench.launch(
    sh(
      "yes 0123456789012345678901234567890123456789 | head -n 1000000; echo the end >/dev/stderr; sleep 180",
    ),
  );
  await until(async () => (await bench.driver.readScreen(run, 5))?.endsWith("the end"), 60_000);
  const folder = `${bench.home}/runs/${run.runId}`;
  const bytes = fs
    .readdirSync(folder)
    .reduce((total, name) => total + fs.statSync(`${folder}/${name}`).size, 0);
  expect(bytes).toBeGreaterThan(4 * 2 ** 20);
  expect(bytes).toBeLessThanOrEqual(12 * 2 ** 20);
});
