import { button, dialogOf, expect, openVerb, rowOf, test } from "../browser/fixtures";
import { type Cluster, startCluster } from "../support/kubernetes";
import { pidsIn, until } from "../support/processes";
import { DIRTY_CLONE, FAMILY, SLEEPER, sh } from "../support/programs";
import { type Host, startHost } from "../support/ssh";

/** On a busy machine the first agent waits minutes for the Pod to start and to end. */
const lasting = (command: string[]) => command.map((word) => word.replaceAll("180", "540"));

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
    tree.push(await curfew.spawn(`on-${backend}`, lasting(FAMILY), { backend, parent: tree.at(-1)?.id }));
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

test("Pause all destroys a Pod's disk only once its box is ticked", async ({ page, curfew }) => {
  await curfew.stop();
  await curfew.configure({ backends: { cluster: cluster.settings(curfew.work) } }).start();
  const local = await curfew.spawn("local", lasting(SLEEPER));
  const pod = await curfew.spawn("in-pod", lasting(sh(DIRTY_CLONE)), { backend: "cluster", cwd: "/braked" });
  await curfew.untilPrinted(pod, "ready");
  await page.reload();
  const dialog = dialogOf(page);
  const box = dialog.getByRole("checkbox", { name: /Also pause in-pod, and destroy its disk/ });

  await button(page, "Pause all").click();
  await expect(box).not.toBeChecked();
  await button(dialog, "Pause all").click();
  await expect(dialog).toContainText("Spared 1 agent");
  await expect.poll(() => curfew.phases([local, pod])).toEqual(["paused", "running"]);
  await button(dialog, "Close").click();
  await expect(page.getByRole("region", { name: "The fleet is paused" })).toContainText(
    "1 agent still running",
  );

  await button(page, "Pause all").click();
  await box.check();
  await expect(dialog).toContainText("destroys its Pod");
  await button(dialog, "Pause all").click();
  await expect.poll(() => curfew.phases([local, pod])).toEqual(["paused", "paused"]);
  expect(pidsIn("/braked")).toEqual([]);
});
