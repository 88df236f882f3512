import { z } from "zod";
import { CurfewError } from "./errors";
import { isStorable } from "./storable";
import { parseTime, whyNotATime } from "./time";

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join(".")}: ${message}` : message,
  );
  throw new CurfewError(
    "INVALID_ARGUMENT",
    `${problems.slice(0, 3).join("; ")}.`,
    "Correct it and try again. Nothing was changed.",
  );
}

/** Text that the database and a command line can both hold. */
export function plainText(maxLength: number): z.ZodString {
  return z
    .string()
    .max(maxLength, `must be at most ${maxLength} characters`)
    .refine(isStorable, "must not hold a NUL or half a surrogate pair");
}

/** Text that may be left out. Blank counts as left out. */
export function optionalText(maxLength: number): z.ZodType<string | null, string | null | undefined> {
  return plainText(maxLength)
    .nullish()
    .transform((text) => text?.trim() || null);
}

export const reasonText = optionalText(2000);

/** For a call that takes nothing else. */
export const reasonSchema = z.object({ reason: reasonText });

const MAX_LABEL_LENGTH = 128;

/** Direction overrides are refused too: they can make one name look like another. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/u;

/** A name, workspace or issue id: any printable text, in any script. */
export const label = z
  .string()
  .refine((text) => text.trim() !== "", "must not be empty")
  .refine((text) => [...text].length <= MAX_LABEL_LENGTH, `must be at most ${MAX_LABEL_LENGTH} characters`)
  .refine((text) => !UNPRINTABLE.test(text), "must not hold control characters or line breaks");

/** A yes or no in a query string. */
export const queryFlag = z.stringbool().default(false);

export function pageSize(fallback: number): z.ZodType<number> {
  return z.coerce.number().int().min(1).max(1000).default(fallback);
}

export const cursor = z
  .string()
  .regex(/^\d{1,15}$/, "must be the `next` of an earlier answer")
  .transform(Number)
  .optional();

/** Text that is typed into a terminal. */
export const messageText = plainText(20_000)
  .transform((text) => text.replace(/\r\n?/g, "\n").trim())
  // An escape sequence could end the paste early, and turn the rest into key presses.
  .pipe(
    z
      .string()
      .min(1, "must not be empty")
      .regex(/^[\P{Cc}\n\t]*$/u, "must not hold control characters"),
  );

export function timeInput(edge: "start" | "end"): z.ZodType<Date, string> {
  return z.string().transform((text, context) => {
    const parsed = parseTime(text, edge);
    if (parsed) return parsed;
    context.addIssue(whyNotATime(text));
    return z.NEVER;
  });
}
