import type { Role } from "@/db/types";
import { CurfewError } from "@/lib/errors";
import type { Context } from "@/lib/runtime/runtime";

type Caller = Role | "agent";

const PEOPLE: Caller[] = ["viewer", "operator", "approver", "admin"];
const OPERATORS: Caller[] = ["operator", "approver", "admin"];

/** Who may do what. Agents are held further, to their own workspace and subtree, by each use case. */
const PERMISSIONS = {
  "list agents": [...PEOPLE, "agent"],
  "look into agents": PEOPLE,
  "read the log": PEOPLE,
  "sign in": PEOPLE,
  "request operations": [...OPERATORS, "agent"],
  "settle blocked operations": OPERATORS,
  "report on agents": [...OPERATORS, "agent"],
  "adopt agents": OPERATORS,
  // Each of these can run any command as Curfew's OS user.
  "spawn agents": ["admin", "agent"],
  "tell agents": ["admin", "agent"],
  "type into terminals": ["admin"],
  "rescue work": ["admin"],
  "start the demo": ["admin"],
} satisfies Record<string, Caller[]>;

export type Permission = keyof typeof PERMISSIONS;

export function authorize(ctx: Context, permission: Permission): void {
  const allowed: Caller[] = PERMISSIONS[permission];
  if (allowed.includes(ctx.role ?? "agent")) return;
  const who = ctx.role ? `The ${ctx.role} role` : "An agent";
  throw new CurfewError("PERMISSION_DENIED", `${who} may not ${permission}.`, "Ask an admin to do it.");
}
