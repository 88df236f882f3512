import { type Harness, hasOption } from "./harness";

export const claude: Harness = {
  name: "claude",
  title: "Claude Code",
  programs: ["claude", "@anthropic-ai/claude-code"],
  isInteractive: (args) => !hasOption(args, "-p", "--print"),
  busyText: /esc to interrupt/,
  menuText: /Do you want to proceed\?|❯ \d\. /,
};
