import { createContext, use } from "react";
import type { ActionResult } from "@/lib/model/action-result";
import type { Integrity } from "@/lib/store/log/verify";
import type { adoptAgents } from "@/lib/use-cases/agents/adopt";
import type { rescueToBranch, restartFromRescue } from "@/lib/use-cases/agents/rescue";
import type { spawnAgent } from "@/lib/use-cases/agents/spawn";
import type { MessagePage } from "@/lib/use-cases/agents/tell";
import type { RequestView } from "@/lib/use-cases/approvals/view";
import type { purgeTexts } from "@/lib/use-cases/log/purge";
import type { BatchView, OperationView } from "@/lib/use-cases/operations/view";
import type { inviteAgain } from "@/lib/use-cases/people/invitations";
import type { Me } from "@/lib/use-cases/people/me";
import type { createToken } from "@/lib/use-cases/people/tokens";
import type { addUser } from "@/lib/use-cases/people/users";
import type { addWebhook } from "@/lib/use-cases/settings/webhooks";

export type Action<Input, Data = unknown> = (input: Input) => Promise<ActionResult<Data>>;

type AnswerOf<UseCase extends (...args: never[]) => unknown> = Awaited<ReturnType<UseCase>>;
type Review = Action<{ id: string; comment: string }, { request: RequestView }>;

/** The server actions, handed down by the layout because components do not import from `app`. */
export interface Actions {
  startVerb: Action<object, BatchView>;
  stopFleet: Action<object, BatchView>;
  pauseFleet: Action<object, BatchView>;
  unpauseFleet: Action<object, BatchView>;
  continueBlocked: Action<string, { operation: OperationView }>;
  cancelBlocked: Action<string, { operation: OperationView }>;
  approve: Review;
  reject: Review;
  override: Review;
  takeBack: Review;

  spawn: Action<object, AnswerOf<typeof spawnAgent>>;
  adopt: Action<object, AnswerOf<typeof adoptAgents>>;
  tell: Action<object, MessagePage>;
  withdraw: Action<string, MessagePage>;
  press: Action<object>;
  branchRescue: Action<{ agentId: string; branch: string }, AnswerOf<typeof rescueToBranch>>;
  restartRescue: Action<string, AnswerOf<typeof restartFromRescue>>;
  tryDemo: Action<void>;

  addPerson: Action<object, AnswerOf<typeof addUser>>;
  changePerson: Action<{ id: string; changes: object }>;
  removePerson: Action<string>;
  invite: Action<string, AnswerOf<typeof inviteAgain>>;
  addToken: Action<object, AnswerOf<typeof createToken>>;
  removeToken: Action<string>;
  setPassword: Action<object>;
  signOut: Action<void>;

  setTemplate: Action<object>;
  dropTemplate: Action<string>;
  setWorkspace: Action<object>;
  changePolicy: Action<object>;
  addStanding: Action<object>;
  dropStanding: Action<string>;
  switchOwnAgents: Action<{ enabled: boolean }>;
  addHook: Action<object, AnswerOf<typeof addWebhook>>;
  testHook: Action<string>;
  dropHook: Action<string>;
  checkIntegrity: Action<void, Integrity>;
  purge: Action<object, AnswerOf<typeof purgeTexts>>;
}

export interface Session {
  /** As it was when the page was loaded. `useMe` keeps it current. */
  me: Me;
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
