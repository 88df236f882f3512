import { z } from "zod";
import { KINDS } from "@/db/types";
import { maybeText, next, texts } from "./common";

const flag = z.boolean();
const health = { name: z.string(), status: z.enum(["ok", "missing", "failing"]), detail: z.string() };

const backend = z.object({
  ...health,
  capabilities: z.object({
    spawn: flag,
    images: flag,
    adopt: flag,
    terminal: flag,
    messages: flag,
    freeze: flag,
    local: flag,
  }),
  experimental: flag.describe("It has been tested only against a stand-in."),
  recommended: flag.describe("Every installation should have it, so `missing` is worth a warning."),
});

const tool = z.object({ ...health, title: z.string() });

export const backendPage = z.object({
  backends: z.array(backend),
  tools: z.array(tool).describe("Other tools on this machine, whose agents Curfew recognises."),
  next,
});

const toolLink = z.object({
  name: z.string(),
  title: z.string(),
  id: maybeText.describe("What that tool calls it. Null if it keeps no record of it."),
  session: z
    .object({ server: z.string(), name: z.string(), tokens: z.record(z.string(), z.string()).optional() })
    .optional()
    .describe("Where that tool looks for it."),
});

const adoptable = z.object({
  id: z.string().describe("Changes if anything else takes its place."),
  name: z.string(),
  place: z.string().describe("Where a person would look for it."),
  backend: z.string(),
  machine: maybeText,
  harness: z.string().describe("`generic` where no agent CLI was recognised."),
  directory: z.string(),
  command: texts,
  recognised: flag.describe("Adopting all takes it."),
  isBackground: flag.optional().describe("It is most likely no agent, such as a database's container."),
  origin: z.string().optional().describe("Where the backend keeps it even while it is stopped."),
  parentOrigin: z.string().optional().describe("The origin of the agent that started it."),
  tool: toolLink.optional().describe("The other tool that manages it."),
  issue: z.string().optional(),
  workspace: z.string().optional(),
  kind: z.enum(KINDS).optional(),
  protected: flag.optional(),
  conversationId: z.string().optional(),
  obstacle: z.string().optional().describe("Why it cannot be adopted just now."),
});

export const adoptablePage = z.object({ sessions: z.array(adoptable), next });

export type BackendView = z.infer<typeof backend>;
export type BackendPage = z.infer<typeof backendPage>;
export type Adoptable = z.infer<typeof adoptable>;
