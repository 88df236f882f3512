import type { ReactNode } from "react";
import { SIGN_IN_PROBLEMS, type SignInProblem } from "@/lib/model/sign-in-problems";
import { withQuery } from "@/lib/util/query";
import { Logo } from "../shell/logo";
import { buttonClass } from "../ui/button";
import { Notice } from "../ui/notice";

export function Card({
  title,
  problem,
  children,
}: {
  title: ReactNode;
  problem: SignInProblem | null;
  children: ReactNode;
}): ReactNode {
  return (
    <main className="grid min-h-dvh place-items-center p-4">
      <div className="w-full max-w-sm space-y-4 rounded-xl border bg-surface p-6 shadow-sm">
        <Logo size={32} />
        <h1 className="wrap-anywhere font-semibold text-lg">{title}</h1>
        {problem && (
          <Notice tone="warn" role="alert" title={SIGN_IN_PROBLEMS[problem][0]}>
            {SIGN_IN_PROBLEMS[problem][1]}
          </Notice>
        )}
        {children}
      </div>
    </main>
  );
}

export function ProviderLink({ name, next }: { name: string | undefined; next?: string }): ReactNode {
  if (!name) return null;
  return (
    <a href={withQuery("/sign-in/sso", { next })} className={`${buttonClass()} w-full`}>
      Sign in with {name}
    </a>
  );
}
