import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { AgentRow } from "@/db/schema";
import type { OperationOptions, Verb } from "@/db/types";
import type { Inspection, Loss } from "@/lib/backends/drivers/contract";
import { type Disk, localDisk } from "@/lib/backends/git/disk";
import type { Work } from "@/lib/backends/git/work";
import { claimsOf } from "@/lib/lifecycle/runs/containers";
import { diskOf, lossOf, purposeOf } from "@/lib/lifecycle/runs/disk";
import { driverOf, runOf } from "@/lib/lifecycle/runs/driver";
import { otherWorkOf } from "@/lib/lifecycle/runs/other-work";
import { planResume, type ResumePlan } from "@/lib/lifecycle/runs/resume-plan";
import { describeSharedTurn } from "@/lib/lifecycle/runs/shared-turn";
import { describeToolReach, unknownToolReach } from "@/lib/lifecycle/runs/tool-link";
import { isLive } from "@/lib/model/phases";
import type { ContainerClaim, OtherWork } from "@/lib/model/shapes/impact";
import { ownerCall } from "@/lib/runtime/replicas/owner-call";
import type { Context, Runtime } from "@/lib/runtime/runtime";
import { groupBy } from "@/lib/util/collections";
import { bestEffort } from "@/lib/util/wait";

/** The part of a preview that only an agent's backend can give. */
interface Findings {
  /** Null if the backend did not answer. */
  inspection: Inspection | null;
  work: Work;
  /** Set where git was too slow just now. `checkedAt` is null if no earlier check can stand in. */
  staleWork?: { checkedAt: string | null } | undefined;
  otherWork: OtherWork[];
  /** Null if an engine did not answer. */
  containers: ContainerClaim[] | null;
  loss: Loss | null;
  sideEffect: string | null;
  leavesRunning?: string | null;
  wayBack: Pick<ResumePlan, "kind" | "detail"> | null;
}

interface Question {
  verb: Verb;
  options: OperationOptions;
  /** Every agent that the verb reaches. */
  reachedIds: string[];
}

/** A slow repository or backend must not delay the preview, and with it the stop. */
const WORK_MS = 2000;
const BACKEND_MS = 4000;
const WAY_BACK_MS = 5000;

function sharedServerNote(runtime: Runtime, agent: AgentRow): string | null {
  const harness = runtime.harnesses.of(agent);
  const site = agent.adopted && isLive(agent) && runtime.vitals.of(agent).site;
  return site && harness.runsTurnsInService?.(site) ? describeSharedTurn(harness, "resting") : null;
}

export const examine = ownerCall(
  "examine",
  async ({ runtime }, agents: AgentRow[], { verb, options, reachedIds }: Question): Promise<Findings[]> => {
    const limit = pLimit(4);
    const timeLimit = AbortSignal.timeout(WORK_MS);
    const checks = new Map<string, Promise<Work | null>>();
    const reached = new Set(reachedIds);
    // A pause may only freeze the others, so they do not count as ended.
    const ended = verb === "pause" ? new Set<string>() : reached;

    const { vitals } = runtime;

    async function workOn(disk: Disk): Promise<Pick<Findings, "work" | "staleWork">> {
      if (!checks.has(disk.id))
        checks.set(
          disk.id,
          bestEffort(
            limit(() => disk.checkWork(timeLimit)),
            WORK_MS,
          ),
        );
      const work = await checks.get(disk.id);
      if (work) {
        if (!isDeepStrictEqual(work, vitals.work.get(disk.id))) runtime.changes.publish("vitals");
        vitals.recordWork(disk.id, work);
        return { work };
      }
      const [known, checkedAt] = [vitals.work.get(disk.id), vitals.workCheckedAt.get(disk.id)];
      if (known && checkedAt) return { work: known, staleWork: { checkedAt: checkedAt.toISOString() } };
      return {
        work: { state: "unreadable", cause: "git has not answered yet" },
        staleWork: { checkedAt: null },
      };
    }

    // The longest unchecked go first, so that a preview that is repeated gets round to all.
    const ageOf = ({ id }: Disk): number => Number(vitals.workCheckedAt.get(id) ?? 0);
    const disks = agents.map((agent) => diskOf(runtime, agent));
    for (const disk of disks.sort((a, b) => ageOf(a) - ageOf(b))) void workOn(disk);

    return Promise.all(
      agents.map(async (agent) => {
        const [inspection, work, otherWork, claims, wayBack, sideEffect] = await Promise.all([
          bestEffort(driverOf(runtime, agent).inspect(runOf(agent)), BACKEND_MS),
          workOn(diskOf(runtime, agent)),
          otherWorkOf(runtime, agent, async (directory) => (await workOn(localDisk(directory))).work),
          bestEffort(
            claimsOf(runtime, agent, purposeOf(verb), async () => reached),
            WORK_MS,
          ),
          verb.endsWith("kill") || verb === "interrupt" || agent.wakeObstacle
            ? null
            : bestEffort(planResume(runtime, agent, options), WAY_BACK_MS),
          bestEffort(
            describeToolReach(runtime, agent, ended).then((text) => ({ text })),
            BACKEND_MS,
          ),
        ]);
        return {
          inspection,
          ...work,
          otherWork,
          containers: claims?.map(({ engine: _, ...claim }) => claim) ?? null,
          loss: lossOf(runtime, agent, verb, options),
          sideEffect: sideEffect ? sideEffect.text : unknownToolReach(agent),
          leavesRunning: sharedServerNote(runtime, agent),
          wayBack: wayBack && { kind: wayBack.kind, detail: wayBack.detail },
        };
      }),
    );
  },
  2 * WAY_BACK_MS,
);

/** The fallback for when the replica that owns the agent's backend does not answer. */
export function nothingFound(
  { runtime }: Context,
  agent: AgentRow,
  { verb, options }: Omit<Question, "reachedIds">,
): Findings {
  const work: Work = { state: "unreadable", cause: "its backend cannot be reached" };
  return {
    inspection: null,
    work,
    otherWork: [],
    containers: [],
    loss: lossOf(runtime, agent, verb, options),
    sideEffect: unknownToolReach(agent),
    wayBack: null,
  };
}

/** By agent id. Each backend is asked once, and has its own time limits. */
export async function examineAll(
  ctx: Context,
  agents: AgentRow[],
  question: Omit<Question, "reachedIds">,
): Promise<Map<string, Findings | undefined>> {
  const reachedIds = agents.map(({ id }) => id);
  const groups = [...groupBy(agents, ({ backend, machine }) => `${backend} ${machine}`).values()];
  const answers = groups.map(async (some) => {
    const found = await examine
      .at(ctx, some[0] as AgentRow, some, { ...question, reachedIds })
      .catch((): Findings[] => []);
    return some.map((agent, index) => {
      const findings = found[index];
      // A replica that has yet to be upgraded leaves out the newer fields.
      return [agent.id, findings && { ...nothingFound(ctx, agent, question), ...findings }] as const;
    });
  });
  return new Map((await Promise.all(answers)).flat());
}
