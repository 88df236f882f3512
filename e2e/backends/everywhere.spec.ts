import { button, dialogOf, expect, openVerb, rowOf, test } from "../browser/fixtures";
import { type Cluster, startCluster } from "../support/kubernetes";
import { pidsIn, until } from "../support/processes";
import { FAMILY } from "../support/programs";
import { type Host, startHost } from "../support/ssh";

let cluster: Cluster;
let host: Host;
test.beforeAll(async () => {
  [cluster, host] = await Promise.all([startCluster(), startHost()]);
});
test.afterAll(() => Promise.all([cluster.down(), host.down()]));

test("one tree spans tmux, SSH and Kubernetes, and one kill ends all of it", async ({ page, curfew }) => {
  await curfew.stop();
  await curfew
    .configure({ backends: { vm: host.settings(curfew), cluster: cluster.settings(curfew.work) } })
    .start();
  const tree = [];
  for (const backend of ["tmux", "vm", "cluster"])
    tree.push(await curfew.spawn(`on-${backend}`, FAMILY, { backend, parent: tree.at(-1)?.id }));
  const counts = () => tree.map(({ directory }) => pidsIn(directory).length);
  await until(() => counts().every((count) => count >= 4));

  await page.goto(`${curfew.url}/?group=tree`);
  for (const { name, backend } of tree) await expect(rowOf(page, name)).toContainText(backend);
  const dialog = await openVerb(page, "Kill", "on-tmux");
  for (const { name } of tree) await expect(dialog).toContainText(name);
  await expect(dialog).toContainText("destroys its Pod");
  await dialog.getByRole("button", { name: /^Kill/ }).click();
  await expect.poll(() => curfew.phases(tree)).toEqual(["terminated", "terminated", "terminated"]);
  expect(counts()).toEqual([0, 0, 0]);
  await button(dialogOf(page), "Close").click();
  await page.goto(`${curfew.url}/settings/backends`);
  await expect(page.getByRole("main")).toContainText("Kubernetes v1.");
});
