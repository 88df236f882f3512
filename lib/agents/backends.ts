import { authorize } from "@/lib/auth/authorize";
import type { Capabilities, Health } from "@/lib/drivers/contract";
import type { Context, Runtime } from "@/lib/runtime/runtime";

export interface BackendView extends Health {
  name: string;
  capabilities: Capabilities;
  /** It has been tested only against a stand-in. */
  experimental: boolean;
}

/** Another tool on this machine, whose agents Curfew recognises. */
export interface ToolView extends Health {
  name: string;
  title: string;
}

export interface BackendPage {
  backends: BackendView[];
  tools: ToolView[];
  next: null;
}

async function viewBackend({ backends, vitals }: Runtime, name: string): Promise<BackendView> {
  const { capabilities, isExperimental } = backends.driver(name);
  const trouble = vitals.trouble.get(name);
  const health: Health = trouble ? { status: "failing", detail: trouble } : await backends.health(name);
  return { name, capabilities, experimental: isExperimental, ...health };
}

export async function listBackends(ctx: Context): Promise<BackendPage> {
  authorize(ctx, "list agents");
  const { runtime } = ctx;
  const found = runtime.otherTools.filter(({ home }) => home);
  return {
    backends: await Promise.all([...runtime.backends.keys()].map((name) => viewBackend(runtime, name))),
    tools: await Promise.all(
      found.map(async (tool) => ({ name: tool.name, title: tool.title, ...(await tool.health()) })),
    ),
    next: null,
  };
}
