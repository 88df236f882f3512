import { useEffect, useEffectEvent } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { useCan } from "../data/me";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";

/** Marks a finished turn as read once the agent's page is in a tab that is on show. */
export function useMarkRead(agent: AgentView | undefined): void {
  const reading = useAction(useActions().read);
  const finishedAt = useCan("type into terminals") ? agent?.unread?.at : undefined;
  const mark = useEffectEvent(() => {
    if (agent && !document.hidden) reading.mutate(agent.id);
  });
  useEffect(() => {
    if (!finishedAt) return;
    const markIfShown = (): void => mark();
    markIfShown();
    document.addEventListener("visibilitychange", markIfShown);
    return () => document.removeEventListener("visibilitychange", markIfShown);
  }, [finishedAt]);
}
