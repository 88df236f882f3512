import Link from "next/link";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { useCan } from "../data/me";
import { useDialogs } from "../shell/dialogs";
import { Button, type ButtonLook } from "../ui/button";

/** The way on for an agent that is over a budget: its own, an ancestor's, or its workspace's for the day. */
export function RaiseBudget({
  agent,
  label = "Raise the budget…",
  ...look
}: ButtonLook & { agent: AgentView; label?: string }): ReactNode {
  const { open, close } = useDialogs();
  const [maySetBudgets, maySetPolicies] = [useCan("set budgets"), useCan("change the settings")];
  if (!agent.overBudget) return null;
  const { holder } = agent.overBudget;
  if (!holder)
    return (
      maySetPolicies && (
        <Link
          href="/settings/policies"
          onClick={close}
          className="shrink-0 font-medium text-accent hover:underline"
        >
          Raise the daily budget
        </Link>
      )
    );
  return (
    maySetBudgets && (
      <Button
        {...look}
        onClick={() =>
          open({ kind: "budget", agentId: holder.id, frozenId: agent.gate ? agent.id : undefined })
        }
      >
        {label}
      </Button>
    )
  );
}
