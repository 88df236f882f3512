import { createHash, randomBytes } from "node:crypto";

export function newId(
  prefix:
    | "ag"
    | "run"
    | "op"
    | "msg"
    | "batch"
    | "user"
    | "tok"
    | "req"
    | "standing"
    | "schedule"
    | "hook"
    | "note"
    | "replica"
    | "auth",
): string {
  return `${prefix}_${randomBytes(8).toString("hex")}`;
}

export function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}
