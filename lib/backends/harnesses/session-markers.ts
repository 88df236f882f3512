/**
 * Variables that agent CLIs and Herdr set for their child processes. A CLI that inherits them acts as part of that
 * session: Claude Code writes no transcript, and Herdr's hooks report on the wrong pane. User settings with the same
 * prefixes are not matched.
 */
const MARKERS = [
  /^(CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE|JOB_DIR|SESSION_ID|BG_\w+|PLUGIN_ROOT)|AI_AGENT)$/,
  /^CLAUDE_CODE_(CHILD|MESSAGING|BRIDGE|PARENT|PERSONS|STARTER|LAUNCHED_BY)_\w+$/,
  /^CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|SESSION_(ID|ATTENDED|KIND|NAME)|HOST_SESSION_ID|REMOTE_SESSION_ID)$/,
  /^CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_ID|CI|VERSION|SANDBOX|SANDBOX_NETWORK_DISABLED|MANAGED_\w+)$/,
  /^GEMINI_(CLI|CLI_NO_RELAUNCH|SESSION_ID|PROJECT_DIR|CWD)$/,
  /^OPENCODE(_PID|_RUN_ID|_SESSION_ID|_PROCESS_ROLE)?$/,
  /^HERDR_(ENV|SOCKET_PATH|(PANE|TAB|WORKSPACE|TERMINAL)_ID)$/,
];

/** What each CLI sets to make its tools plain and non-interactive, keyed by the marker of that CLI. */
const TOOL_SETTINGS: Record<string, Record<string, string>> = {
  CLAUDECODE: { GIT_EDITOR: "true" },
  CODEX_CI: { NO_COLOR: "1", COLORTERM: "", PAGER: "cat", GIT_PAGER: "cat", GH_PAGER: "cat" },
};

/** The markers that a CLI sets only for the commands that it runs, and not for itself. */
const TOOL_MARKERS = ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE_PID"];

export function toolMarkersIn(env: Record<string, string>): string[] {
  return TOOL_MARKERS.filter((name) => env[name]).map((name) => `${name}=${env[name]}`);
}

export function withoutSessionMarkers(env: Record<string, string>): Record<string, string> {
  const isInherited = (name: string, value: string): boolean =>
    MARKERS.some((marker) => marker.test(name)) ||
    Object.entries(TOOL_SETTINGS).some(([marker, settings]) => marker in env && settings[name] === value);
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => !isInherited(name, value)));
}
