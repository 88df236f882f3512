import type { Harness } from "./harness";

/** Any other program. */
export const generic: Harness = {
  name: "generic",
  title: "Any other program",
  programs: [],
  isInteractive: () => false,
  busyText: /esc to interrupt.*$/,
  menuText: /[[(](y\/n|yes\/no)[\])][\s:?]*$/i,
};
