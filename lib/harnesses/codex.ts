import type { Harness } from "./harness";

export const codex: Harness = {
  name: "codex",
  title: "Codex",
  programs: ["codex", "@openai/codex"],
  isInteractive: (args) => !args.includes("exec"),
  busyText: /esc to interrupt/,
  menuText: /Would you like to run|› \d\. /,
};
