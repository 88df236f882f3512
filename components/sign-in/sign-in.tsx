"use client";

import type { ReactNode } from "react";
import type { SignInProblem } from "@/lib/model/sign-in-problems";
import { Button } from "../ui/button";
import { CopyCommand } from "../ui/copy-command";
import { TextField } from "../ui/fields";
import { Card, ProviderLink } from "./card";
import { PostForm } from "./post-form";

interface SignInProps {
  problem: SignInProblem | null;
  next: string;
  providerName: string | undefined;
}

export function SignIn({ problem, next, providerName }: SignInProps): ReactNode {
  return (
    <Card title="Sign in to Curfew" problem={problem}>
      <ProviderLink name={providerName} next={next} />
      <PostForm action="/sign-in/password">
        <input type="hidden" name="next" value={next} />
        <TextField
          required
          name="name"
          label="Name or email"
          autoComplete="username"
          autoCapitalize="none"
          spellCheck={false}
        />
        <TextField
          required
          name="password"
          type="password"
          label="Password"
          autoComplete="current-password"
        />
        <Button type="submit" variant="primary" className="w-full">
          Sign in
        </Button>
      </PostForm>
      <div className="space-y-2 border-t pt-4 text-muted text-xs">
        <p>
          Running Curfew yourself? On its machine this prints a sign-in link, and so does{" "}
          <code>npm start</code>.
        </p>
        <CopyCommand command="curfew open" />
      </div>
    </Card>
  );
}
