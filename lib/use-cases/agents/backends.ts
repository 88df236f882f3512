import { capabilitiesOf } from "@/lib/backends/drivers/capability-checks";
import type { Health } from "@/lib/backends/drivers/contract";
import { authorize } from "@/lib/model/authorize";
import type { BackendPage, BackendView } from "@/lib/model/shapes/backends";
import { ownerCall, placeOf } from "@/lib/runtime/replicas/owner-call";
import type { Context } from "@/lib/runtime/runtime";
import { messageOf } from "@/lib/util/errors";

const PEER_MS = 5000;

export const healthOf = ownerCall(
  "health",
  async ({ runtime: { backends, vitals } }, name: string): Promise<Health> => {
    const trouble = vitals.trouble.get(name);
    return trouble ? { status: "failing", detail: trouble } : backends.health(name);
  },
  PEER_MS,
);

async function viewBackend(ctx: Context, name: string): Promise<BackendView> {
  const driver = ctx.runtime.backends.driver(name);
  const { isExperimental: experimental = false, isRecommended: recommended = false } = driver;
  const health = await healthOf
    .at(ctx, placeOf(ctx.runtime, name), name)
    .catch((error): Health => ({ status: "failing", detail: messageOf(error) }));
  return { name, capabilities: capabilitiesOf(driver), experimental, recommended, ...health };
}

export async function listBackends(ctx: Context): Promise<BackendPage> {
  authorize(ctx, "list agents");
  const { runtime } = ctx;
  const found = runtime.otherTools.filter(({ home }) => home);
  return {
    backends: await Promise.all([...runtime.backends.keys()].map((name) => viewBackend(ctx, name))),
    tools: await Promise.all(
      found.map(async (tool) => ({ name: tool.name, title: tool.title, ...(await tool.health()) })),
    ),
    next: null,
  };
}
