import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import type { Adoptable } from "@/lib/model/shapes/backends";
import { diskTrouble } from "@/lib/runtime/disk";
import { placeOf } from "@/lib/runtime/replicas/owner-call";
import { type Runtime, systemContext } from "@/lib/runtime/runtime";
import { adoptFound, adoptSchema, whileAdopting } from "@/lib/use-cases/agents/adopt";
import { adoptableOn } from "@/lib/use-cases/agents/adoptable";
import { adoptionSettingsOf } from "@/lib/use-cases/agents/adoption-settings";
import { keepOnly } from "@/lib/util/collections";
import { isCurfewError } from "@/lib/util/errors";

/** While nothing waits to join, every other pass is left out. */
const QUIET_LOOK_MS = 1500;

/** A CLI may still be setting itself up when it is first seen, and a one-off run may be over before it matters. */
const SETTLE_MS = { interactive: 500, oneOff: 1900 };

const RETRY_MS = 30_000;

const BY_ITSELF = { ...adoptSchema.parse({ all: true }), all: false, byItself: true };

async function findOnThisMachine(runtime: Runtime): Promise<Adoptable[]> {
  const { backends, replicas } = runtime;
  const places = [...backends.keys()]
    .filter((backend) => backends.driver(backend).isLocal)
    .map((backend) => placeOf(runtime, backend))
    .filter((place) => replicas.handles(place));
  return (await Promise.all(places.map((place) => adoptableOn.here(systemContext(runtime), place)))).flat();
}

/** With `adopt.auto`, adopts each agent CLI that a person starts in the watched folders. */
export function autoAdopter(runtime: Runtime): () => Promise<void> {
  const { isOneOff } = runtime.harnesses.knownClis();
  /** By instance: when it may be adopted. */
  const dueAt = new Map<string | undefined, number>();
  let lookedAt = Number.NEGATIVE_INFINITY;

  /** Each is adopted alone, so that one that fails or has just ended holds up no other. */
  async function join(found: Adoptable, all: Adoptable[]): ReturnType<typeof adoptFound> {
    try {
      return await adoptFound(systemContext(runtime), [found], all, BY_ITSELF);
    } catch (err) {
      dueAt.set(found.instance, performance.now() + RETRY_MS);
      const isGone = isUnreachable(err) || (isCurfewError(err) && err.code === "NOT_FOUND");
      if (!isGone) runtime.logger.error({ err }, `could not adopt ${found.place}`);
      return [];
    }
  }

  return async () => {
    if (dueAt.size === 0 && performance.now() - lookedAt < QUIET_LOOK_MS) return;
    if (!(await adoptionSettingsOf(runtime)).auto || diskTrouble(runtime)) return;
    lookedAt = performance.now();
    await whileAdopting(runtime, async () => {
      const all = await findOnThisMachine(runtime);
      const waiting = all.filter(({ mayJoin }) => mayJoin);
      keepOnly(
        dueAt,
        waiting.map(({ instance }) => instance),
      );
      const joined = [];
      for (const found of waiting) {
        const due =
          dueAt.get(found.instance) ??
          lookedAt + SETTLE_MS[isOneOff(found.command) ? "oneOff" : "interactive"];
        dueAt.set(found.instance, due);
        if (due <= lookedAt) joined.push(...(await join(found, all)));
      }
      return joined;
    });
  };
}
