import type { Harness } from "./harness";

export const opencode: Harness = {
  name: "opencode",
  title: "opencode",
  programs: ["opencode", "opencode-ai"],
  isInteractive: (args) => args[0] !== "run" && args[0] !== "serve",
  busyText: /esc interrupt/,
  menuText: /Permission required/,
};
