import { useQuery } from "@tanstack/react-query";
import { createContext, type ReactNode, use } from "react";
import { can, type Permission } from "@/lib/model/permissions";
import type { Me } from "@/lib/model/shapes/people";
import { read } from "./read";
import { useSession } from "./session";

const MeContext = createContext<Me | null>(null);

/** Keeps the caller's role current, so that an open page's buttons follow a change. */
export function MeProvider({ children }: { children: ReactNode }): ReactNode {
  const { data } = useQuery({
    queryKey: ["GET /me"],
    queryFn: () => read("GET /me"),
    initialData: useSession().me,
    meta: { topics: ["records"] },
  });
  return <MeContext value={data}>{children}</MeContext>;
}

export function useMe(): Me {
  const { me } = useSession();
  return use(MeContext) ?? me;
}

/** Uses the same permission table as the server. */
export function useCan(permission: Permission): boolean {
  return can(useMe(), permission);
}

export function IfAllowed({ to, children }: { to: Permission; children: ReactNode }): ReactNode {
  return useCan(to) && children;
}
