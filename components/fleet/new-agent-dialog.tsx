import { type ReactNode, useId, useState } from "react";
import type { BackendView } from "@/lib/agents/backends";
import { unique } from "@/lib/util/collections";
import { useBackends, useFleet } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { Dialog, DialogBody, DialogFooter, DialogForm } from "../ui/dialog";
import { Choice, TextField } from "../ui/fields";
import { ErrorNotice } from "../ui/notice";

const BLANK = {
  name: "",
  command: "",
  cwd: "",
  issue: "",
  workspace: "",
  backend: "",
  isService: false,
  isProtected: false,
};

function describeBackend({ status, detail, capabilities }: BackendView): string {
  if (status !== "ok") return detail;
  return capabilities.terminal
    ? "With a terminal that you can attach to."
    : "No terminal, so no interactive agent CLIs.";
}

export function NewAgentDialog(): ReactNode {
  const { close } = useDialogs();
  const spawning = useAction(useActions().spawn);
  const backends = useBackends().data?.backends ?? [];
  const directories = unique(
    (useFleet().data ?? []).filter(({ demo }) => !demo).map(({ directory }) => directory),
  );
  const listId = useId();
  const [form, setForm] = useState(BLANK);
  const bind = (
    field: "name" | "command" | "cwd" | "issue" | "workspace",
  ): { value: string; onChange(value: string): void } => ({
    value: form[field],
    onChange: (value) => setForm({ ...form, [field]: value }),
  });
  const backend = form.backend || backends.find(({ status }) => status !== "missing")?.name;

  function submit(): void {
    const request = {
      name: form.name.trim(),
      command: form.command,
      cwd: form.cwd.trim(),
      backend,
      issue: form.issue.trim() || undefined,
      workspace: form.workspace.trim() || undefined,
      kind: form.isService ? "service" : "developer",
      protected: form.isProtected,
    };
    spawning.mutate(request, { onSuccess: close });
  }

  return (
    <Dialog
      title="New agent"
      description="It runs as Curfew's own user, and outlives Curfew itself."
      onClose={close}
    >
      <DialogForm onSubmit={submit}>
        <DialogBody>
          <TextField data-autofocus mono required label="Name" placeholder="fix-auth" {...bind("name")} />
          <TextField
            mono
            required
            label="Command"
            placeholder="claude"
            hint="It gets only basic variables such as PATH and HOME. To pass your own, use curfew spawn."
            {...bind("command")}
          />
          <TextField
            mono
            required
            label="Directory"
            placeholder="~/src/project"
            list={listId}
            {...bind("cwd")}
          />
          <datalist id={listId}>
            {directories.map((directory) => (
              <option key={directory} value={directory} />
            ))}
          </datalist>
          <div className="grid grid-cols-2 gap-3">
            <TextField
              mono
              label={
                <>
                  Issue <span className="font-normal text-faint">(optional)</span>
                </>
              }
              placeholder="ISSUE-123"
              {...bind("issue")}
            />
            <TextField mono label="Workspace" placeholder="default" {...bind("workspace")} />
          </div>
          <fieldset>
            <legend className="mb-1.5 font-medium">Backend</legend>
            <div className="grid gap-3 sm:grid-cols-2">
              {backends.map((option) => (
                <Choice
                  key={option.name}
                  type="radio"
                  name="backend"
                  checked={option.name === backend}
                  disabled={option.status === "missing"}
                  hint={describeBackend(option)}
                  onChange={() => setForm({ ...form, backend: option.name })}
                >
                  {option.name}
                </Choice>
              ))}
            </div>
          </fieldset>
          <div className="grid gap-3 border-t pt-4 sm:grid-cols-2">
            <Choice
              checked={form.isService}
              hint="Long-lived and shared, like a merge queue."
              onChange={(isService) => setForm({ ...form, isService })}
            >
              Service
            </Choice>
            <Choice
              checked={form.isProtected}
              hint="Spared unless it is the target itself."
              onChange={(isProtected) => setForm({ ...form, isProtected })}
            >
              Protected
            </Choice>
          </div>
          <ErrorNotice error={spawning.error} />
        </DialogBody>
        <DialogFooter>
          <Button onClick={close}>Cancel</Button>
          <Button type="submit" variant="primary" busy={spawning.isPending}>
            Start agent
          </Button>
        </DialogFooter>
      </DialogForm>
    </Dialog>
  );
}
