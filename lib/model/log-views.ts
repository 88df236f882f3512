/** The questions that people most often put to the log. */
export const LOG_VIEWS = ["spawns", "cycles", "decisions"] as const;
export type LogView = (typeof LOG_VIEWS)[number];
