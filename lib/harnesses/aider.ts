import { type Harness, hasOption } from "./harness";

export const aider: Harness = {
  name: "aider",
  title: "Aider",
  programs: ["aider"],
  isInteractive: (args) => !hasOption(args, "-m", "--message", "--msg", "-f", "--message-file"),
  busyText: /Waiting for \S+\s*$/,
  menuText: /\(Y\)es\/\(N\)o.*:\s*$/,
};
