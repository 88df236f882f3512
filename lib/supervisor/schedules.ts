import { hasWorkDue, keepSchedule } from "@/lib/lifecycle/schedules/keep";
import type { Runtime } from "@/lib/runtime/runtime";
import { currentSchedules } from "@/lib/runtime/schedules";
import { write } from "@/lib/runtime/write";
import { allSchedules } from "@/lib/store/schedules";

export async function keepSchedules(runtime: Runtime): Promise<void> {
  if (!runtime.replicas.isLeader) return;
  for (const seen of await currentSchedules(runtime)) {
    if (!(await hasWorkDue(runtime.db, seen, runtime.clock.now()))) continue;
    await write(runtime, async (tx) => {
      const schedule = (await allSchedules(tx)).find(({ id }) => id === seen.id);
      if (schedule) await keepSchedule(tx, runtime, schedule, runtime.clock.now());
    });
    runtime.supervisor.advanceSoon();
  }
}
