import { createContext, use } from "react";
import type { Address, AnswerOf, InputOf } from "@/lib/api/calls";
import type { ActionResult } from "@/lib/model/action-result";
import type { Integrity } from "@/lib/model/shapes/log";
import type { Me } from "@/lib/model/shapes/people";

export type Action<Input, Data = unknown> = (input: Input) => Promise<ActionResult<Data>>;

/** An action that calls the same use case as this route. */
type Like<At extends Address, Input = InputOf<At>> = Action<Input, AnswerOf<At>>;
type Review = Like<"POST /requests/:id/approve", { id: string; comment: string }>;

/** The server actions, handed down by the layout because components do not import from `app`. */
export interface Actions {
  startVerb: Like<"POST /operations">;
  stopFleet: Like<"POST /fleet/stop">;
  pauseFleet: Like<"POST /fleet/pause">;
  unpauseFleet: Like<"POST /fleet/unpause">;
  restoreFleet: Like<"POST /fleet/restore">;
  continueBlocked: Like<"POST /operations/:id/continue", string>;
  cancelBlocked: Like<"POST /operations/:id/cancel", string>;
  approve: Review;
  reject: Review;
  override: Review;
  takeBack: Review;

  spawn: Like<"POST /agents">;
  adopt: Like<"POST /adoptions">;
  setAdoption: Like<"POST /adoption-settings">;
  dismiss: Like<"POST /dismissals">;
  rename: Like<"PATCH /agents/:id", { id: string; name: string }>;
  setBudget: Like<"PATCH /agents/:id", { id: string; budget: string | null }>;
  tell: Like<"POST /messages">;
  withdraw: Like<"POST /messages/:id/withdraw", string>;
  press: Action<Omit<InputOf<"POST /agents/:id/keys">, "id"> & { agentId: string }>;
  answer: Like<
    "POST /agents/:id/answer",
    { agentId: string; questionId: string } & ({ option: string } | { text: string })
  >;
  read: Action<string>;
  branchRescue: Like<"POST /agents/:id/rescue/branch", { agentId: string; branch: string }>;
  restartRescue(
    agentId: string,
    options: { restore: boolean },
  ): Promise<ActionResult<AnswerOf<"POST /agents/:id/rescue/restart">>>;
  restoreRescue: Like<"POST /agents/:id/rescue/restore", string>;
  tryDemo: Action<void>;

  addPerson: Like<"POST /users">;
  changePerson: Action<{ id: string; changes: Omit<InputOf<"PATCH /users/:id">, "id"> }>;
  removePerson: Action<string>;
  invite: Like<"POST /users/:id/invitation", string>;
  addToken: Like<"POST /tokens">;
  removeToken: Action<string>;
  setPassword: Action<{ current?: string; password: string }>;
  signOut: Action<void>;

  newSchedule: Like<"POST /schedules">;
  editSchedule: Like<"PATCH /schedules/:id">;
  dropSchedule: Action<string>;
  skipCurfew: Like<"POST /schedules/:id/skip">;
  putOffCurfew: Like<"POST /schedules/:id/put-off">;

  setTemplate: Like<"POST /templates">;
  dropTemplate: Action<string>;
  setWorkspace: Like<"POST /workspaces">;
  dropWorkspace: Action<string>;
  changePolicy: Like<"POST /policies">;
  addStanding: Like<"POST /standing-approvals">;
  dropStanding: Action<string>;
  switchOwnAgents: Like<"POST /standing-approvals/own-agents">;
  addHook: Like<"POST /webhooks">;
  testHook: Action<string>;
  dropHook: Action<string>;
  checkIntegrity: Action<void, Integrity>;
  purge: Like<"POST /log/purge">;
  prune: Like<"POST /snapshots/prune">;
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
