import type { AgentRow } from "@/db/schema";
import type { Candidate } from "@/lib/backends/drivers/contract";
import { isUnreachable } from "@/lib/backends/drivers/unreachable";
import type { OtherTool, ToolRecord } from "@/lib/backends/other-tools/tool";
import type { Session } from "@/lib/backends/processes/launch";
import { runOf } from "@/lib/lifecycle/runs/driver";
import { presentAgents } from "@/lib/lifecycle/runs/present";
import { authorize } from "@/lib/model/authorize";
import type { Adoptable } from "@/lib/model/shapes/backends";
import { ownerCall, placeOf } from "@/lib/runtime/replicas/owner-call";
import type { Place } from "@/lib/runtime/replicas/replicas";
import { type Context, type Runtime, systemContext } from "@/lib/runtime/runtime";
import { runInRecord } from "@/lib/store/run-records";
import { keyBy, unique } from "@/lib/util/collections";
import { messageOf } from "@/lib/util/errors";
import { label } from "@/lib/util/parse";
import { asAdoptable, forgottenOn } from "./forgotten";
import { standingOf } from "./standing-of-found";

const PEER_MS = 5000;

/** The text comes from another tool, so it is dropped unless it is a valid label. */
const asLabel = (text: string | undefined): string | undefined => label.safeParse(text).data;

function withRecord(
  runtime: Runtime,
  found: Adoptable,
  tool: OtherTool,
  record: ToolRecord,
  session: Session,
): Adoptable {
  const { id, name, role } = record;
  // As in "claude-code" or "claude code".
  const harness = runtime.harnesses.recognise([record.harness?.split(/[ -]/)[0] ?? ""])?.name;
  return {
    ...found,
    name,
    place: `${tool.title}, ${found.place}`,
    tool: { name: tool.name, title: tool.title, id, session },
    harness: found.harness === "generic" ? (harness ?? "generic") : found.harness,
    recognised: role !== "sidecar",
    issue: asLabel(record.issue),
    workspace: asLabel(record.team),
    directory: record.directory?.startsWith("/") ? record.directory : found.directory,
    conversationId: record.conversationId ?? found.conversationId,
    kind: role === "sidecar" ? "service" : undefined,
    protected: role !== "agent",
  };
}

/** What a backend offers, less what these agents and the forgotten ones already cover. */
export async function candidatesOn(
  runtime: Runtime,
  backend: string,
  present: AgentRow[],
): Promise<Candidate[]> {
  const isLocal = (name: string): boolean => runtime.backends.driver(name).isLocal;
  // A process that one local backend already holds must not be offered by another.
  const isNear = (other: { backend: string }): boolean =>
    other.backend === backend || (isLocal(backend) && isLocal(other.backend));
  const [neighbours, forgotten] = [present.filter(isNear), [...runtime.forgotten.values()].filter(isNear)];
  const known = [...neighbours.filter(({ handle }) => handle).map(runOf), ...forgotten.map(runInRecord)];
  const origins = new Set([...neighbours, ...forgotten].map(({ origin }) => origin));
  return (await runtime.discoveries.on(backend, known)).filter(
    ({ origin }) => !origin || !origins.has(origin),
  );
}

export const adoptableOn = ownerCall(
  "adoptable",
  async ({ runtime }, { backend, machine }: Place): Promise<Adoptable[]> => {
    const present = (await presentAgents(runtime)).filter((agent) => !machine || agent.machine === machine);
    const forgotten = await forgottenOn(runtime, backend);
    const candidates = await candidatesOn(runtime, backend, present);
    const found = candidates.map(
      ({ session: _, local: __, isAgent = false, cliCommand, ...candidate }): Adoptable => {
        const harness = runtime.harnesses.recognise(cliCommand ?? candidate.command)?.name;
        const recognised = isAgent || harness !== undefined;
        return {
          ...candidate,
          issue: asLabel(candidate.issue),
          backend,
          machine,
          harness: harness ?? "generic",
          recognised,
          isBackground: candidate.isBackground && !recognised,
        };
      },
    );

    const named = runtime.backends.driver(backend).isLocal
      ? candidates.flatMap(({ session }, index) => (session ? [{ session, index }] : []))
      : [];
    for (const tool of named.length > 0 ? runtime.otherTools : []) {
      const answers = await Promise.all(named.map(({ session }) => tool.recognise(session).catch(messageOf)));
      named.forEach(({ index, session }, position) => {
        const [own, answer] = [found[index], answers[position]];
        if (!own || !answer) return;
        // If it were adopted without its record, it would be stopped without the tool being told.
        found[index] =
          typeof answer === "string"
            ? { ...own, obstacle: `It may be ${tool.title}'s, but ${answer}` }
            : withRecord(runtime, own, tool, answer, session);
      });
    }
    const judged = found.map(async (one, index) => ({
      ...one,
      ...(await standingOf(runtime, one, candidates[index] as Candidate, present)),
    }));
    return [...forgotten.map(asAdoptable), ...(await Promise.all(judged))];
  },
  PEER_MS,
);

export async function findAdoptable(runtime: Runtime): Promise<Adoptable[]> {
  const { backends, replicas } = runtime;
  const machines = unique([replicas.machine, ...replicas.peers.map(({ machine }) => machine)]);
  const places = [...backends.keys()].flatMap((backend) =>
    machines.map((machine) => placeOf(runtime, backend, machine)),
  );
  const answers = [...keyBy(places, ({ backend, machine }) => `${backend} ${machine}`).values()].map(
    (place) =>
      adoptableOn
        .at(systemContext(runtime), place, place)
        .catch((error) => (isUnreachable(error) ? [] : Promise.reject(error))),
  );
  return [...keyBy((await Promise.all(answers)).flat(), ({ id }) => id).values()];
}

export async function listAdoptable(ctx: Context): Promise<{ sessions: Adoptable[]; next: null }> {
  authorize(ctx, "adopt agents");
  return { sessions: await findAdoptable(ctx.runtime), next: null };
}
