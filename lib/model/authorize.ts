import { CurfewError } from "@/lib/util/errors";
import { type Caller, can, type Permission, roleMay } from "./permissions";

export function authorize(caller: Caller, permission: Permission): void {
  if (can(caller, permission)) return;
  const who = caller.role && !roleMay(caller.role, permission) ? `The ${caller.role} role` : "An agent";
  const hint =
    permission === "spawn free-form commands"
      ? "Start it from a template: `curfew templates` lists them."
      : "Ask an admin to do it, or to give you a role that may.";
  throw new CurfewError("PERMISSION_DENIED", `${who} may not ${permission}.`, hint);
}
