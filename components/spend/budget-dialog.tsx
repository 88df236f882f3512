import type { ReactNode } from "react";
import type { ActionResult } from "@/lib/model/action-result";
import { budgetAsTyped, describeBudgetUse, higherBudget, parseBudget } from "@/lib/model/budget";
import type { AgentView } from "@/lib/model/shapes/agents";
import type { BatchView } from "@/lib/model/shapes/operations";
import { useAgent } from "../data/queries";
import { useActions } from "../data/session";
import { useDialogs } from "../shell/dialogs";
import { ActionDialog } from "../ui/action-dialog";
import { TextField } from "../ui/fields";
import { Notice } from "../ui/notice";
import { Name } from "../ui/text";
import { useForm } from "../ui/use-form";
import { AgentBriefs } from "./agent-briefs";

interface BudgetDialogProps {
  /** Whose budget it is. */
  agentId: string;
  /** The frozen agent that is to go on once it has been raised: that one, or one below it. */
  frozenId?: string;
}

function firstValueOf({ budget }: AgentView, isRaise: boolean): string {
  if (!budget || (budget.source === "policy" && !isRaise)) return "";
  return budgetAsTyped(isRaise ? higherBudget(budget) : budget);
}

function BudgetForm({ agent, frozenId }: { agent: AgentView; frozenId: string | undefined }): ReactNode {
  const { close, open } = useDialogs();
  const { setBudget, startVerb } = useActions();
  const { values, bind } = useForm({ budget: firstValueOf(agent, Boolean(frozenId)) });
  const typed = values.budget.trim();
  const read = parseBudget(typed);
  const { budget } = agent;
  const isUsedUp = typeof read !== "string" && read.unit === budget?.unit && read.limit <= (budget.used ?? 0);

  async function save(): Promise<ActionResult<{ warning?: string | null; batch?: BatchView }>> {
    const changed = await setBudget({ id: agent.id, budget: typed || null });
    if ("error" in changed) return changed;
    const warning = changed.data.agent.budget?.warning ?? null;
    if (!frozenId) return { data: { warning } };
    // An unpause of the budget's holder reaches all that the budget froze.
    const started = await startVerb({ verb: "unpause", targets: [`id:${agent.gate ? agent.id : frozenId}`] });
    return "error" in started ? started : { data: { batch: started.data } };
  }

  return (
    <ActionDialog
      title={
        <>
          {frozenId ? "Raise the budget of" : "Budget for"} <Name>{agent.name}</Name>
        </>
      }
      description="It covers the agents below it too. You are warned at 80%, and at the limit they are paused."
      action={save}
      input={undefined}
      submit={frozenId ? "Raise it and go on" : "Save"}
      disabled={Boolean(frozenId) && isUsedUp}
      onClose={close}
      onDone={({ batch }) =>
        batch ? open({ kind: "progress", title: `Unpause ${agent.name}`, batch }) : close()
      }
      result={({ warning }) =>
        warning && (
          <Notice tone="warn" title="The budget is set, but Curfew cannot keep to all of it.">
            {warning}
          </Notice>
        )
      }
    >
      <AgentBriefs agents={[agent]} />
      <TextField
        data-autofocus
        label="Budget"
        placeholder="$5, or 2M tokens"
        hint={`${budget ? `Now ${describeBudgetUse(budget)}. ` : ""}It counts all that was used so far. Empty for none.`}
        {...bind("budget")}
      />
      {isUsedUp && (
        <Notice tone="warn" title="It has used that much already, so it cannot run with this budget." />
      )}
    </ActionDialog>
  );
}

export function BudgetDialog({ agentId, frozenId }: BudgetDialogProps): ReactNode {
  const agent = useAgent(agentId).data?.agent;
  return agent && <BudgetForm agent={agent} frozenId={frozenId} />;
}
