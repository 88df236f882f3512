/** Preset filters for the most common questions about the log. */
export const LOG_VIEWS = ["spawns", "cycles", "decisions"] as const;
export type LogView = (typeof LOG_VIEWS)[number];
