import type { Prompt, Syntax } from "./harness";
import { framedInput, RULE } from "./input-box";

export const findInput: Prompt["findInput"] = framedInput({
  above: RULE,
  marker: /^(│ )?[❯>](\s|$)/,
  below: RULE,
  placeholder: /^Press up to edit queued/,
});

export const SYNTAX: Syntax = {
  switches: [
    ...[
      "-c",
      "--continue",
      "--fork-session",
      "--verbose",
      "--ide",
      "--bare",
      "--brief",
      "--chrome",
      "--no-chrome",
    ],
    ...["--dangerously-skip-permissions", "--allow-dangerously-skip-permissions", "--allow-account-switch"],
    ...[
      "--strict-mcp-config",
      "--disable-slash-commands",
      "--safe-mode",
      "--restricted",
      "--ax-screen-reader",
    ],
    ...["--exclude-dynamic-system-prompt-sections", "--no-session-persistence", "--tmux"],
  ],
  lists: [
    "--add-dir",
    "--allowedTools",
    "--allowed-tools",
    "--disallowedTools",
    "--disallowed-tools",
    "--mcp-config",
    "--tools",
    "--betas",
    "--file",
  ],
  conversation: [
    "-c",
    "--continue",
    "-r",
    "--resume",
    "--session-id",
    "--fork-session",
    "--from-pr",
    "--teleport",
  ],
};
