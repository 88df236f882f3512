import type { Prompt, Syntax } from "./harness";
import { framedInput, RULE } from "./input-box";

export const findInput: Prompt["findInput"] = framedInput({
  above: RULE,
  marker: /^›(\s|$)/,
  below: RULE,
  placeholder: /^Ask Codex to do anything$/,
});

export const SYNTAX: Syntax = {
  switches: [
    ...[
      "--last",
      "--all",
      "--oss",
      "--search",
      "--no-alt-screen",
      "--no-daemon",
      "--strict-config",
      "--full-auto",
      "--yolo",
      "--worktree",
    ],
    ...["--approve-for-me", "--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust"],
  ],
  lists: ["-i", "--image"],
  conversation: ["--last", "--all"],
  firstLaunch: ["-i", "--image", "--worktree"],
};
