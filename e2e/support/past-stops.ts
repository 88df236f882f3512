import type { Curfew } from "./curfew";
import { SLEEPER } from "./programs";

/**
 * Three rows for History. omar's force kill of `billing` is approved by dana and then lee. His kill of a second
 * `billing` is rejected by lee. The admin pauses `docs`.
 */
export async function makePastStops(curfew: Curfew) {
  const omar = await curfew.person("omar", "operator");
  const [dana, lee] = [await curfew.person("dana", "approver"), await curfew.person("lee", "approver")];
  const rule = { quorum: 2, approvers: ["dana", "lee"] };
  await curfew.api("/workspaces", { name: "shop", rules: { kill: rule, "force-kill": rule } });

  const first = await curfew.spawn("billing", SLEEPER, { workspace: "shop", issue: "SHOP-41" });
  await curfew.api("/reports", { agent: first.id, task: "Mend the invoice test" });
  const forced = await omar.api("/operations", {
    verb: "force-kill",
    targets: [first.id],
    reason: "looping",
  });
  await dana.api(`/requests/${forced.requestId}/approve`, { comment: "=checked twice" });
  await lee.api(`/requests/${forced.requestId}/approve`, { comment: "agreed" });
  await curfew.untilOperation(forced.operations[0]);

  const second = await curfew.spawn("billing", SLEEPER, { workspace: "shop" });
  const refused = await omar.ask("kill", [second]);
  await lee.api(`/requests/${refused.requestId}/reject`, { comment: "nearly finished" });

  const docs = await curfew.spawn("docs", SLEEPER);
  await curfew.perform("pause", docs);
  return { first, second, docs, forced };
}
