import type { Harness } from "./harness";

/** Any other program. People can send it messages, but Curfew never asks it for a handoff. */
export const generic: Harness = {
  name: "generic",
  title: "Any other program",
  programs: [],
  isInteractive: () => false,
  busyText: /esc to interrupt.*$/,
  menuText:
    /([[(](y\/n|yes\/no)[\])][\s:?]*|\? *([[(].*[\])][\s:]*)?|password[^:\n]*:|press (enter|any key).*)$/i,
};
