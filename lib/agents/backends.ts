import { authorize } from "@/lib/auth/authorize";
import type { Capabilities, Health } from "@/lib/drivers/contract";
import type { Context } from "@/lib/runtime/runtime";

export interface BackendView extends Health {
  name: string;
  capabilities: Capabilities;
}

export async function listBackends(ctx: Context): Promise<{ backends: BackendView[]; next: null }> {
  authorize(ctx, "list agents");
  const backends = await Promise.all(
    [...ctx.runtime.backends].map(async ([name, driver]): Promise<BackendView> => {
      const trouble = ctx.runtime.vitals.trouble.get(name);
      const health: Health = trouble ? { status: "failing", detail: trouble } : await driver.health();
      return { name, capabilities: driver.capabilities, ...health };
    }),
  );
  return { backends, next: null };
}
