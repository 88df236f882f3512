import type { Harness } from "./harness";

/** Any other program. It can be told things, but Curfew asks it for nothing. */
export const generic: Harness = {
  name: "generic",
  title: "Any other program",
  programs: [],
  isInteractive: () => false,
  busyText: /esc to interrupt.*$/,
  menuText:
    /([[(](y\/n|yes\/no)[\])][\s:?]*|\? *([[(].*[\])][\s:]*)?|password[^:\n]*:|press (enter|any key).*)$/i,
};
