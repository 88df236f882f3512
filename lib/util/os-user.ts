import os from "node:os";

export function osUserName(): string {
  try {
    return os.userInfo().username;
  } catch {
    // A container may run as a uid that has no name.
    return "admin";
  }
}
