import type { Actor, Role } from "@/db/types";

type Holder = Role | "agent";

const PEOPLE: Holder[] = ["viewer", "operator", "approver", "admin"];
const OPERATORS: Holder[] = ["operator", "approver", "admin"];

/**
 * Who may do what. The server enforces this table, and the screens use it to show buttons. Use cases further restrict
 * an agent to its own workspace and subtree.
 */
export const PERMISSIONS = {
  "list agents": [...PEOPLE, "agent"],
  "look into agents": PEOPLE,
  // An agent may read only its own and those below it.
  "read conversations": [...PEOPLE, "agent"],
  "read the log": PEOPLE,
  "read the settings": PEOPLE,
  "manage their own account": PEOPLE,
  "request operations": [...OPERATORS, "agent"],
  "settle blocked operations": OPERATORS,
  "report on agents": [...OPERATORS, "agent"],
  "pause the whole fleet": OPERATORS,
  "skip or put off a curfew": OPERATORS,
  "adopt agents": OPERATORS,
  "rename agents": OPERATORS,
  "set budgets": OPERATORS,
  "dismiss agents": OPERATORS,
  "spawn agents": [...OPERATORS, "agent"],
  "tell agents": [...OPERATORS, "agent"],
  "type into terminals": OPERATORS,
  "rescue work": OPERATORS,
  "review requests": ["approver", "admin"],
  "override approvals": ["admin"],
  // Both run a command that is in no template, as Curfew's OS user.
  "spawn free-form commands": ["admin", "agent"],
  "restart ended agents": ["admin"],
  "override templates": ["admin"],
  "start the demo": ["admin"],
  "make backups": ["admin"],
  "manage people": ["admin"],
  "change the settings": ["admin"],
  "purge screens and handoffs": ["admin"],
  "prune snapshots": ["admin"],
} satisfies Record<string, Holder[]>;

export type Permission = keyof typeof PERMISSIONS;

export interface Caller {
  actor: Pick<Actor, "type">;
  role: Role | null;
}

export function roleMay(role: Role, permission: Permission): boolean {
  return (PERMISSIONS[permission] as Holder[]).includes(role);
}

/** An MCP client is an agent with a role, and may do only what both may. */
export function can({ actor, role }: Caller, permission: Permission): boolean {
  if (role && !roleMay(role, permission)) return false;
  return actor.type !== "agent" || (PERMISSIONS[permission] as Holder[]).includes("agent");
}
