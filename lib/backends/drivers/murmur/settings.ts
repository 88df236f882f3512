import { z } from "zod";

export const settings = z.strictObject({
  /** The CLI, by name or full path. */
  program: z.string().optional(),
  /** Where the CLI runs. It looks for `.murmur/`, with its settings and sign-in, there and above. */
  directory: z.string().startsWith("/", "must be a full path").optional(),
  /** murmur's own workspace. */
  workspace: z
    .string()
    .regex(/^\w[\w.-]*$/, "must be a plain word")
    .optional(),
});

export type MurmurSettings = z.output<typeof settings>;
