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
  agentName: z
    .string()
    .optional()
    .describe("What it is called if it is adopted by its id or with all, where that is not `name`."),
  foundName: z
    .object({ source: z.enum(["session", "terminal", "directory"]), name: z.string() })
    .optional()
    .describe("The name that its session, its window, or else its branch or directory gives it."),
  instance: z.string().optional().describe("The same for as long as this agent runs."),
  isUncovered: flag
    .optional()
    .describe("An agent CLI in the watched folders, which Pause all and Stop all name."),
  mayJoin: flag.optional().describe("With `adopt.auto` it joins by itself."),
  isDismissed: flag.optional().describe("A person took it off the fleet, so adopting all leaves it."),
  obstacle: z.string().optional().describe("Why it cannot be adopted just now."),
});

export const unadopted = z
  .array(adoptable.pick({ id: true, name: true, place: true, harness: true, directory: true }))
  .describe("For Pause all and Stop all: the agent CLIs that were found and left alone.");

export const adoptionSettings = z.object({
  auto: flag.describe("Recognised agent CLIs join the fleet by themselves."),
  isAutoFixed: flag.describe("config.yaml decides that."),
  folders: texts.describe("Chosen in Settings. They narrow `within`."),
  within: texts.describe("From config.yaml. Empty for everywhere."),
});

export const adoptablePage = z.object({ sessions: z.array(adoptable), next });

export type BackendView = z.infer<typeof backend>;
export type BackendPage = z.infer<typeof backendPage>;
export type AdoptionSettings = z.infer<typeof adoptionSettings>;
export type Unadopted = z.infer<typeof unadopted>[number];
export type Adoptable = z.infer<typeof adoptable>;
