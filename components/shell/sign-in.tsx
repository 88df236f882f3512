import type { ReactNode } from "react";
import { LINK_LIFETIME_MINUTES } from "@/lib/auth/link-lifetime";
import { CopyCommand } from "../ui/copy-command";
import { Notice } from "../ui/notice";
import { Logo } from "./logo";

export function SignIn({ isLinkSpent }: { isLinkSpent: boolean }): ReactNode {
  return (
    <main className="grid min-h-dvh place-items-center p-4">
      <div className="w-full max-w-sm space-y-4 rounded-xl border bg-surface p-6 shadow-sm">
        <Logo size={32} />
        <h1 className="font-semibold text-lg">Sign in to Curfew</h1>
        {isLinkSpent && (
          <Notice tone="warn" role="alert" title="That link was already used, or has expired.">
            A link works once, for {LINK_LIFETIME_MINUTES} minutes.
          </Notice>
        )}
        <p className="text-muted">
          Run this on the machine where Curfew runs, and open the link that it prints.
        </p>
        <CopyCommand command="curfew open" />
        <p className="text-faint text-xs">
          In Curfew's own folder, <code>npm start</code> prints one too.
        </p>
      </div>
    </main>
  );
}
