import { createContext, use } from "react";
import type { AgentPage } from "@/lib/agents/list";
import type { AgentView } from "@/lib/agents/view";
import type { ActionResult } from "@/lib/api/action-result";
import type { MessagePage } from "@/lib/conversations/tell";
import type { Integrity } from "@/lib/log/verify";
import type { BatchView, OperationView } from "@/lib/operations/view";

export type Action<Input, Data> = (input: Input) => Promise<ActionResult<Data>>;

/** The server actions, handed down by the layout because components do not import from `app`. */
export interface Actions {
  requestVerb: Action<object, BatchView>;
  continueBlocked: Action<string, { operation: OperationView }>;
  cancelBlocked: Action<string, { operation: OperationView }>;
  spawn: Action<object, { agent: AgentView | null }>;
  adopt: Action<object, AgentPage>;
  tell: Action<object, MessagePage>;
  withdraw: Action<string, MessagePage>;
  press: Action<object, void>;
  branchRescue: Action<{ agentId: string; branch: string }, { branch: string }>;
  restartRescue: Action<string, { agent: AgentView | null }>;
  tryDemo: Action<void, void>;
  checkIntegrity: Action<void, Integrity>;
  signOut: Action<void, void>;
}

export interface Session {
  userName: string;
  homeDirectory: string;
  actions: Actions;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("useSession is used outside the dashboard.");
  return session;
}

export function useActions(): Actions {
  return useSession().actions;
}
