import { authorize } from "@/lib/model/authorize";
import type { Integrity } from "@/lib/model/shapes/log";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { verifyChain } from "@/lib/store/log/verify";

export async function checkLog(runtime: Runtime): Promise<Integrity> {
  await runtime.checkpoints
    .catchUp()
    .catch((err) => runtime.logger.error({ err }, "a checkpoint could not be written"));
  runtime.integrity = await verifyChain(runtime.db, runtime.checkpoints, runtime.rightOfWay.giveWay);
  if (!runtime.integrity.ok) runtime.logger.error(runtime.integrity, "the lifecycle log does not verify");
  runtime.changes.publish("records");
  return runtime.integrity;
}

export function verifyLog(ctx: Context): Promise<Integrity> {
  authorize(ctx, "read the log");
  return checkLog(ctx.runtime);
}

export function lastIntegrityCheck(ctx: Context): Integrity | null {
  authorize(ctx, "read the log");
  return ctx.runtime.integrity;
}
