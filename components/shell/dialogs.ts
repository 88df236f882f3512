import { createContext, use } from "react";
import type { Verb } from "@/db/types";
import type { BatchView } from "@/lib/model/shapes/operations";

/** A dialog keeps the agents that it was opened with, whatever happens to the list behind it. */
export interface Target {
  id: string;
  name: string;
}

export type OpenDialog =
  | { kind: "verb"; verb: Verb; targets: Target[]; issue?: string }
  | { kind: "budget"; agentId: string; frozenId?: string }
  | { kind: "question"; agentId: string }
  | { kind: "progress"; title: string; batch: BatchView }
  | { kind: "new-agent" | "adopt" | "palette" | "help" | "stop-all" | "pause-all" | "unpause-all" };

export interface Dialogs {
  open(dialog: OpenDialog): void;
  openVerb(verb: Verb, targets: Target[]): void;
  close(): void;
}

export const DialogsContext = createContext<Dialogs | null>(null);

export function useDialogs(): Dialogs {
  const dialogs = use(DialogsContext);
  if (!dialogs) throw new Error("useDialogs is used outside the dashboard.");
  return dialogs;
}
