// Never run: `npm run typecheck` fails where a line that is marked as an error compiles.
import { useRead } from "@/components/data/queries";
import { apiUrl, read } from "@/components/data/read";
import type { Actions } from "@/components/data/session";
import type { EventRow, OperationRow, RequestRow, StandingRow, TemplateRow, WorkspaceRow } from "@/db/schema";
import type { Gate, HibernationSnapshot, ToolLink } from "@/db/types";
import type { Candidate, Inspection, Loss } from "./backends/drivers/contract";
import type { Work } from "./backends/git/work";
import type { Client } from "./cli/client";
import type { AgentView } from "./model/shapes/agents";
import type { Adoptable } from "./model/shapes/backends";
import type { AgentImpact } from "./model/shapes/impact";
import type { ProcessesView } from "./model/shapes/inspection";
import type { EventView } from "./model/shapes/log";
import type { OperationView } from "./model/shapes/operations";
import type { RequestView } from "./model/shapes/requests";
import type { StandingView, TemplateView, WorkspaceView } from "./model/shapes/settings";

export async function wrongCommands({ call, stream }: Client): Promise<void> {
  const kill = { verb: "kill" as const, targets: ["fix-auth"] };
  await call("POST /operations", kill);
  // @ts-expect-error No such path.
  await call("GET /agent");
  // @ts-expect-error No such method for it.
  await call("DELETE /operations");
  // @ts-expect-error It needs its id.
  await call("GET /agents/:id/screen");
  // @ts-expect-error It needs targets.
  await call("POST /operations", { verb: "kill" });
  // @ts-expect-error No such verb.
  await call("POST /operations", { ...kill, verb: "destroy" });
  // @ts-expect-error It takes no input.
  await call("GET /me", { all: true });
  const misspelt = { ...kill, options: { stop: true, dry_run: true } };
  // @ts-expect-error No such option, even outside a literal.
  await call("POST /operations", misspelt);
  // @ts-expect-error No such field in the answer.
  (await call("GET /agents")).agents[0]?.nmae;
  // @ts-expect-error It answers no JSON.
  await call("GET /backup");
  // @ts-expect-error No such format.
  await stream("GET /log/export", { format: "xml" });
}

export async function useWrongCalls(actions: Actions): Promise<void> {
  // @ts-expect-error No such filter.
  useRead("GET /agents", { topics: [] }, { all: true, parent: "a" });
  // @ts-expect-error No such field in the answer.
  useRead("GET /fleet", { topics: [] }).data?.gates;
  // @ts-expect-error A flag is a boolean.
  await read("GET /agents", { all: "yes" });
  // @ts-expect-error The browser changes things through actions.
  await read("POST /demo");
  // @ts-expect-error No such path.
  apiUrl("GET /event");
  // @ts-expect-error No such field.
  await actions.stopFleet({ forced: true });
}

/** The names of the fields, at any depth, that `Sent` has and `Shape` does not. */
type Undescribed<Sent, Shape> = unknown extends Shape
  ? never
  : Sent extends (infer Item)[]
    ? Undescribed<Item, Extract<Shape, unknown[]>[number]>
    : Sent extends Date | string | number | boolean | null | undefined
      ? never
      : {
          [Key in keyof Sent]-?: [FieldOf<Shape, Key>] extends [never]
            ? Key
            : Undescribed<Sent[Key], FieldOf<Shape, Key>>;
        }[keyof Sent];
type FieldOf<Shape, Key> = Shape extends unknown ? Shape[Key & keyof Shape] : never;

declare function undescribed<Sent, Shape>(): Undescribed<Sent, Shape>;

/** These are answered whole, and the compiler lets a value have more fields than its type. */
export const everyFieldIsDescribed: never[] = [
  undescribed<Gate, AgentView["gate"]>(),
  undescribed<HibernationSnapshot, AgentView["snapshot"]>(),
  undescribed<Omit<OperationRow, "seq">, OperationView>(),
  undescribed<Omit<RequestRow, "seq" | "userId" | "requirements" | "reminders">, RequestView>(),
  undescribed<Omit<EventRow, "data">, EventView>(),
  undescribed<StandingRow, StandingView>(),
  undescribed<TemplateRow, TemplateView>(),
  undescribed<WorkspaceRow, WorkspaceView>(),
  undescribed<Work, AgentImpact["work"]>(),
  undescribed<Loss, AgentImpact["loss"]>(),
  undescribed<Inspection, ProcessesView>(),
  undescribed<Omit<Candidate, "session" | "isAgent" | "cliCommand" | "local">, Adoptable>(),
  undescribed<ToolLink, Adoptable["tool"]>(),
  // @ts-expect-error A field that the shape lacks is found.
  undescribed<{ steps: { secret?: string }[] }, OperationView>(),
];
