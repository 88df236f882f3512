"use client";

import type { ReactNode } from "react";
import type { Role } from "@/db/types";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH, PASSWORD_RULE } from "@/lib/model/password-rules";
import type { SignInProblem } from "@/lib/model/sign-in-problems";
import { Button } from "../ui/button";
import { TextField } from "../ui/fields";
import { Card, ProviderLink } from "./card";
import { PostForm } from "./post-form";

interface InvitationProps {
  token: string;
  name: string;
  userRole: Role;
  providerName: string | undefined;
  problem: SignInProblem | null;
}

export function Invitation({ token, name, userRole, providerName, problem }: InvitationProps): ReactNode {
  return (
    <Card title="Welcome to Curfew" problem={problem}>
      <p className="text-muted">
        You are invited with the {userRole} role. Choose a password to sign in with.
      </p>
      <PostForm action="/invitation/accept">
        <input type="hidden" name="token" value={token} />
        <TextField readOnly name="name" label="Name" autoComplete="username" value={name} />
        <TextField
          required
          name="password"
          type="password"
          label="Password"
          hint={`${PASSWORD_RULE}.`}
          autoComplete="new-password"
          minLength={MIN_PASSWORD_LENGTH}
          maxLength={MAX_PASSWORD_LENGTH}
        />
        <Button type="submit" variant="primary" className="w-full">
          Set password and sign in
        </Button>
      </PostForm>
      <ProviderLink name={providerName} />
    </Card>
  );
}
