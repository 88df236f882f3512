/** The caller's address and the path that it asked for. The server sets both headers. */
export const PEER_HEADER = "x-curfew-peer";
export const PATH_HEADER = "x-curfew-path";

/** Sent by a local client that has no token of its own, so that one inside an agent acts as that agent. */
export const PID_HEADER = "x-curfew-pid";

/** How many milliseconds the caller will wait. A call that has changed nothing by then is dropped. */
export const PATIENCE_HEADER = "x-curfew-patience";

export const CLI_USER_AGENT = "curfew-cli";
export const MCP_USER_AGENT = "curfew-mcp";
