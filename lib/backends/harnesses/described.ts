import path from "node:path";
import { z } from "zod";
import { hasOption } from "./arguments";
import type { Conversations, Harness, Site } from "./harness";
import { lineInput } from "./input-box";
import { firstStored, homeOf } from "./transcripts";

const pattern = z
  .string()
  .min(1)
  .transform((source, context) => {
    try {
      return new RegExp(source);
    } catch {
      context.addIssue("must be a regular expression");
      return z.NEVER;
    }
  });

const words = z.array(z.coerce.string());

/** A harness as a person describes it in `config.yaml`. */
export const descriptionSchema = z
  .strictObject({
    programs: words.min(1),
    /** Options that make it a one-off run with no terminal interface. */
    oneOff: words.default([]),
    prompt: pattern.optional(),
    busy: pattern.optional(),
    menu: pattern.optional(),
    interrupt: z
      .string()
      .regex(/^(Escape|C-[a-z])$/, "must be Escape, or a control key such as C-c")
      .optional(),
    decline: z.enum(["Escape", "n"]).optional(),
    /** Never typed by Curfew, because an exit command may delete work. */
    exit: z.string().optional(),
    handoff: z.enum(["file", "reply"]).default("reply"),
    args: words.default([]),
    start: words.optional(),
    resume: words.optional(),
    transcript: z.string().optional(),
  })
  .refine(({ start, resume }) => Boolean(start) === Boolean(resume), {
    path: ["resume"],
    message: "start and resume must be given together",
  });

export type Description = z.output<typeof descriptionSchema>;

const NEVER = /(?!)/;

function fill(template: string, values: Record<string, string>): string {
  return template.replace(/\{(\w+)\}/g, (whole, name: string) => values[name] ?? whole);
}

function conversationsOf({ start, resume, transcript }: Description): Conversations | undefined {
  if (!start || !resume) return undefined;
  const fileOf = (site: Site, conversation: string, template: string): string =>
    path.resolve(
      site.directory,
      fill(template, { conversation, home: homeOf(site), directory: site.directory }),
    );
  return {
    start: (conversation) => start.map((word) => fill(word, { conversation })),
    resume: (conversation) => resume.map((word) => fill(word, { conversation })),
    // With no transcript to look for, the CLI itself is trusted to refuse an id that it has lost.
    find: async (site, known) =>
      transcript ? firstStored(known.id, [fileOf(site, known.id, transcript)]) : known,
    recent: async () => [],
  };
}

export function describedHarness(name: string, description: Description): Harness {
  const { programs, oneOff, prompt, busy, menu, interrupt, handoff, args } = description;
  return {
    name,
    title: name,
    programs,
    isInteractive: (given) => prompt !== undefined && !hasOption(given, ...oneOff),
    exitCommands: description.exit ? [description.exit] : [],
    busyText: busy ?? NEVER,
    menuText: menu ?? NEVER,
    prompt: prompt && {
      findInput: lineInput(prompt),
      takesLineBreaks: false,
      interruptKeys: interrupt ? [interrupt] : [],
      declineKey: description.decline,
      clearKey: null,
    },
    launchArguments: async (_, { handoffFolder: handoffs }) => args.map((word) => fill(word, { handoffs })),
    writesHandoff: handoff === "file",
    conversations: conversationsOf(description),
  };
}
