import { z } from "zod";
import { next } from "@/lib/model/shapes/common";
import { invitation, me, token, user } from "@/lib/model/shapes/people";
import { createSignInLink } from "@/lib/use-cases/auth/sign-in";
import { inviteAgain } from "@/lib/use-cases/people/invitations";
import { showCaller } from "@/lib/use-cases/people/me";
import { createToken, createTokenSchema, listTokens, revokeToken } from "@/lib/use-cases/people/tokens";
import {
  addUser,
  addUserSchema,
  changeUser,
  changeUserSchema,
  listUsers,
  removeUser,
} from "@/lib/use-cases/people/users";
import { reasonSchema } from "@/lib/util/parse";
import { route } from "../route";

const oneUser = z.object({ user });

export const peopleRoutes = [
  route(
    "GET /me",
    {
      summary: "Show the caller",
      answer: me,
    },
    showCaller,
  ),
  route(
    "POST /sign-in-links",
    {
      summary: "Make a one-time sign-in link for the caller",
      answer: z.object({ url: z.string() }),
      givesAccess: true,
    },
    createSignInLink,
  ),
  route(
    "GET /users",
    { summary: "List people", answer: z.object({ users: z.array(user), next }) },
    listUsers,
  ),
  route(
    "POST /users",
    {
      summary: "Add a person",
      input: addUserSchema,
      answer: z.object({ user, invitation }),
      givesAccess: true,
    },
    (ctx, { input }) => addUser(ctx, input),
  ),
  route(
    "PATCH /users/:id",
    { summary: "Change a person's role or address", input: changeUserSchema, answer: oneUser },
    (ctx, { id, input }) => changeUser(ctx, id, input),
  ),
  route(
    "DELETE /users/:id",
    { summary: "Remove a person", input: reasonSchema, answer: oneUser },
    (ctx, { id, input }) => removeUser(ctx, id, input),
  ),
  route(
    "POST /users/:id/invitation",
    {
      summary: "Make a new invitation",
      input: reasonSchema,
      answer: z.object({ invitation }),
      givesAccess: true,
    },
    (ctx, { id, input }) => inviteAgain(ctx, id, input),
  ),
  route(
    "GET /tokens",
    { summary: "List tokens", answer: z.object({ tokens: z.array(token), next }) },
    listTokens,
  ),
  route(
    "POST /tokens",
    {
      summary: "Make a token",
      input: createTokenSchema,
      answer: token.extend({ token: z.string() }),
      givesAccess: true,
    },
    (ctx, { input }) => createToken(ctx, input),
  ),
  route(
    "DELETE /tokens/:id",
    { summary: "Revoke a token", input: reasonSchema, answer: z.object({ revoked: token }) },
    (ctx, { id, input }) => revokeToken(ctx, id, input),
  ),
];
