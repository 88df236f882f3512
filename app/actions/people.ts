"use server";

import { changePassword } from "@/lib/use-cases/auth/passwords";
import { endSession } from "@/lib/use-cases/auth/sign-in";
import { inviteAgain } from "@/lib/use-cases/people/invitations";
import { createToken, revokeToken } from "@/lib/use-cases/people/tokens";
import { addUser, changeUser, removeUser } from "@/lib/use-cases/people/users";
import { type Answer, asCaller } from "./as-caller";

export async function addPerson(input: unknown): Answer<typeof addUser> {
  return asCaller("addPerson", (ctx) => addUser(ctx, input));
}

export async function changePerson(input: { id: string; changes: object }): Answer<typeof changeUser> {
  return asCaller("changePerson", (ctx) => changeUser(ctx, String(input?.id), input?.changes));
}

export async function removePerson(id: string): Answer<typeof removeUser> {
  return asCaller("removePerson", (ctx) => removeUser(ctx, String(id)));
}

export async function invite(id: string): Answer<typeof inviteAgain> {
  return asCaller("invite", (ctx) => inviteAgain(ctx, String(id)));
}

export async function addToken(input: unknown): Answer<typeof createToken> {
  return asCaller("addToken", (ctx) => createToken(ctx, input));
}

export async function removeToken(id: string): Answer<typeof revokeToken> {
  return asCaller("removeToken", (ctx) => revokeToken(ctx, String(id)));
}

export async function setPassword(input: unknown): Answer<typeof changePassword> {
  return asCaller("setPassword", (ctx, headers) => changePassword(ctx, input, headers));
}

export async function signOut(): Answer<typeof endSession> {
  return asCaller("signOut", endSession);
}
