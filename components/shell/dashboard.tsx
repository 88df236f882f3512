"use client";

import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { NuqsAdapter } from "nuqs/adapters/next/app";
import { type ReactNode, useState } from "react";
import { isCurfewError } from "@/lib/util/errors";
import { MeProvider } from "../data/me";
import { type Session, SessionContext } from "../data/session";
import { useLive } from "../data/use-live";
import { ConnectionBanner } from "./connection";
import { DialogHost } from "./dialog-host";
import { Header } from "./header";
import { useTitleCount } from "./use-title-count";

function createQueryClient(): QueryClient {
  const retry = (failures: number, error: Error): boolean =>
    failures < 1 && isCurfewError(error) && error.code === "UNAVAILABLE";
  // The server is usually on this machine, so being offline must not hold anything back.
  const networkMode = "always";
  return new QueryClient({
    defaultOptions: { queries: { retry, retryDelay: 500, networkMode }, mutations: { networkMode } },
  });
}

function Frame({ children }: { children: ReactNode }): ReactNode {
  const connection = useLive();
  useTitleCount();
  return (
    <DialogHost>
      <Header connection={connection} />
      <main className="mx-auto max-w-400 px-3 pt-3 pb-28 sm:px-5">{children}</main>
      <ConnectionBanner connection={connection} />
    </DialogHost>
  );
}

export function Dashboard({ session, children }: { session: Session; children: ReactNode }): ReactNode {
  const [client] = useState(createQueryClient);
  return (
    <SessionContext value={session}>
      <QueryClientProvider client={client}>
        <NuqsAdapter>
          <MeProvider>
            <Frame>{children}</Frame>
          </MeProvider>
        </NuqsAdapter>
      </QueryClientProvider>
    </SessionContext>
  );
}
