import { type Harness, hasOption } from "./harness";

export const gemini: Harness = {
  name: "gemini",
  title: "Gemini CLI",
  programs: ["gemini", "@google/gemini-cli"],
  isInteractive: (args) => !hasOption(args, "-p", "--prompt"),
  busyText: /esc to cancel,/,
  menuText: /Allow execution of|● \d\. /,
};
