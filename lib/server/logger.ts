import { destination, type Logger, pino, stdTimeFunctions } from "pino";
import { CurfewError } from "@/lib/util/errors";
import { escapeControls } from "@/lib/util/terminal-text";

const LEVELS = ["debug", "info", "warn", "error"];

/** JSON lines on standard error. By default only warnings and errors, so that the sign-in link stays on screen. */
export function createLogger(): Logger {
  const level = process.env.CURFEW_LOG_LEVEL || "warn";
  if (!LEVELS.includes(level))
    throw new CurfewError(
      "INVALID_ARGUMENT",
      `CURFEW_LOG_LEVEL is "${level}".`,
      `Set it to one of ${LEVELS.join(", ")}.`,
    );
  const options = {
    level,
    base: null,
    hooks: { streamWrite: escapeControls },
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (name: string) => ({ level: name }) },
  };
  // Its file may be on a full disk. Lines are then kept up to a limit, and the server goes on.
  return pino(
    options,
    destination({ fd: 2, sync: true, maxLength: 2 ** 20 }).on("error", () => {}),
  );
}
