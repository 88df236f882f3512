import fs from "node:fs";
import { sh } from "../support/programs";
import { expect, test } from "./fixtures";

test("the Rescue panel fills in when a crash's snapshot is done, names what was left out, and drops no line", async ({
  page,
  curfew,
}) => {
  const cwd = curfew.repository();
  fs.writeFileSync(`${cwd}/schema.sql`, "-- add the users table\nselect 1;\n");
  curfew.commit(cwd);
  fs.writeFileSync(`${cwd}/schema.sql`, "select 1;\n");
  fs.writeFileSync(`${cwd}/huge.bin`, "");
  fs.truncateSync(`${cwd}/huge.bin`, 51 * 2 ** 20);
  curfew.git(cwd, "init", "vendored");
  fs.writeFileSync(`${cwd}/vendored/slow.txt`, "nested work\n");
  fs.writeFileSync(`${cwd}/vendored/.gitattributes`, "slow.txt filter=slow\n");
  const wait = `for n in $(seq 600); do [ -e ${cwd}.go ] || sleep 0.1; done; cat`;
  curfew.git(cwd, "config", "--global", "filter.slow.clean", wait);

  await curfew.spawn("crashed", sh("exit 1"), { cwd });
  await page.getByRole("link", { name: "crashed" }).click();
  const panel = page.getByRole("region", { name: "Rescue" });
  await expect(panel).toContainText("Its rescue snapshot is being taken.");
  fs.writeFileSync(`${cwd}.go`, "");
  await expect(panel.getByRole("list", { name: "Paths left out" })).toHaveText(
    "huge.bin (larger than 50 MB)",
  );
  for (const line of ["--- add the users table", "vendored/slow.txt", "+nested work"])
    await expect(panel.getByText(line, { exact: true })).toBeVisible();
});
