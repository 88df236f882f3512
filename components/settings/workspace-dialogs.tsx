import type { ReactNode } from "react";
import type { Verb } from "@/db/types";
import { roleMay } from "@/lib/model/permissions";
import type { WorkspaceView } from "@/lib/model/shapes/settings";
import { formatExactDuration } from "@/lib/util/format";
import { useActions } from "../data/session";
import { useUsers } from "../data/settings-queries";
import { ActionDialog } from "../ui/action-dialog";
import { CheckList, type Option } from "../ui/choices";
import { TextField } from "../ui/fields";
import { useForm } from "../ui/use-form";

function useReviewers(): Option<string>[] {
  return (useUsers().data?.users ?? [])
    .filter(({ role }) => roleMay(role, "review requests"))
    .map(({ id, name }) => ({ value: id, name }));
}

export function ManagersDialog({
  workspace,
  onClose,
}: {
  workspace?: WorkspaceView;
  onClose(): void;
}): ReactNode {
  const { values, set, bind } = useForm({ name: workspace?.name ?? "", managers: workspace?.managers ?? [] });
  const input = workspace ? values : { ...values, name: values.name.trim(), createOnly: true };
  return (
    <ActionDialog
      title={workspace ? `Managers of ${workspace.name}` : "New workspace"}
      action={useActions().setWorkspace}
      input={input}
      submit="Save"
      onClose={onClose}
    >
      {!workspace && <TextField data-autofocus mono required label="Name" {...bind("name")} />}
      <CheckList
        label="Managers"
        hint="They approve its requests, unless a rule names others. With none, any approver or admin does."
        options={useReviewers()}
        values={values.managers}
        onChange={(managers) => set({ managers })}
      />
    </ActionDialog>
  );
}

interface RuleDialogProps {
  workspace: WorkspaceView;
  verb: Verb;
  defaultTimeLimitMs: number;
  onClose(): void;
}

export function RuleDialog({ workspace, verb, defaultTimeLimitMs, onClose }: RuleDialogProps): ReactNode {
  const { quorum, approvers, timeLimitMs } = workspace.rules[verb];
  const { values, set, bind } = useForm({
    quorum: String(quorum),
    approvers,
    timeLimit: timeLimitMs ? formatExactDuration(timeLimitMs) : "",
  });
  const rule = {
    quorum: Number(values.quorum),
    approvers: values.approvers,
    timeLimit: values.timeLimit.trim() || null,
  };
  return (
    <ActionDialog
      title={`Approval to ${verb} in ${workspace.name}`}
      description={
        verb === "pause"
          ? "A person can always freeze an agent at once, so this applies only when an agent, a policy or a schedule asks. A pause that is told to stop the agent follows the rule for hibernate."
          : "Requests that are already waiting keep the old rule."
      }
      action={useActions().setWorkspace}
      input={{ name: workspace.name, rules: { [verb]: rule } }}
      submit="Save"
      onClose={onClose}
    >
      <div className="grid grid-cols-2 gap-3">
        <TextField
          data-autofocus
          required
          type="number"
          min={0}
          max={20}
          label="Approvals needed"
          hint="With 0, people need none. Agents still do."
          {...bind("quorum")}
        />
        <TextField
          label="Time limit"
          placeholder={formatExactDuration(defaultTimeLimitMs)}
          hint="Then the request expires."
          {...bind("timeLimit")}
        />
      </div>
      <CheckList
        label="Approvers"
        hint="With none, the workspace's managers, or else any approver or admin. Never the requester."
        options={useReviewers()}
        values={values.approvers}
        onChange={(chosen) => set({ approvers: chosen })}
      />
    </ActionDialog>
  );
}
