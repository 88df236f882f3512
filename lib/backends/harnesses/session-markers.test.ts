import { expect, test } from "vitest";
import { withoutSessionMarkers } from "./session-markers";

test("a parent CLI's markers are dropped, and the user's settings are kept", () => {
  const settings = { CLAUDE_CONFIG_DIR: "/c", CLAUDE_CODE_USE_BEDROCK: "1", CODEX_HOME: "/x", PAGER: "cat" };
  const markers = {
    CLAUDECODE: "1",
    CLAUDE_CODE_CHILD_SESSION: "1",
    GIT_EDITOR: "true",
    CODEX_THREAD_ID: "t",
    HERDR_PANE_ID: "p",
  };
  expect(withoutSessionMarkers({ ...settings, ...markers })).toEqual(settings);
});
