import { type ReactNode, useId } from "react";
import type { TemplateChoice } from "@/db/types";
import type { InputOf } from "@/lib/api/calls";
import { budgetAsTyped } from "@/lib/model/budget";
import type { BackendView } from "@/lib/model/shapes/backends";
import { unique } from "@/lib/util/collections";
import { useCan } from "../data/me";
import { useBackends, useFleet } from "../data/queries";
import { useActions } from "../data/session";
import { useTemplates } from "../data/settings-queries";
import { MissingVariables } from "../settings/missing-variables";
import { useDialogs } from "../shell/dialogs";
import { ActionDialog } from "../ui/action-dialog";
import { SelectField } from "../ui/choices";
import { Choice, TextArea, TextField } from "../ui/fields";
import { Notice } from "../ui/notice";
import { Name } from "../ui/text";
import { useForm } from "../ui/use-form";

const BLANK = {
  name: "",
  template: "",
  command: "",
  prompt: "",
  budget: "",
  cwd: "",
  issue: "",
  workspace: "",
  backend: "",
  image: "",
  isService: false,
  isProtected: false,
};

function describeBackend({ status, detail, capabilities }: BackendView): string {
  if (status !== "ok") return detail;
  if (!capabilities.local)
    return capabilities.images ? "In a container, from an image." : "On another machine.";
  return capabilities.terminal
    ? "With a terminal that you can attach to."
    : "No terminal, so no interactive agent CLIs.";
}

export function NewAgentDialog(): ReactNode {
  const { close } = useDialogs();
  const mayType = useCan("spawn free-form commands");
  const backends = (useBackends().data?.backends ?? []).filter(
    ({ status, capabilities, recommended }) => capabilities.spawn && (status !== "missing" || recommended),
  );
  const templates = useTemplates().data?.templates;
  const directories = unique(
    (useFleet().data ?? []).filter(({ demo }) => !demo).map(({ directory }) => directory),
  );
  const listId = useId();
  const { values: form, set, bind } = useForm(BLANK);
  const template =
    templates?.find(({ name }) => name === form.template) ?? (mayType ? undefined : templates?.[0]);
  const mayChoose = (choice: TemplateChoice): boolean =>
    mayType || (template?.operatorChoices.includes(choice) ?? false);
  const backend =
    template?.backend ?? (form.backend || backends.find(({ status }) => status !== "missing")?.name);
  const takesImage = mayType && backends.find(({ name }) => name === backend)?.capabilities.images;
  const sources = [
    ...(mayType ? [{ value: "", name: "None: type a command" }] : []),
    ...(templates ?? []).map(({ name }) => ({ value: name, name })),
  ];

  const request: InputOf<"POST /agents"> = {
    name: form.name.trim(),
    ...(template ? { template: template.name } : { command: form.command }),
    prompt: form.prompt.trim() || undefined,
    budget: form.budget.trim() || undefined,
    cwd: form.cwd.trim() || undefined,
    backend: mayChoose("backend") ? backend : undefined,
    image: (takesImage && form.image.trim()) || undefined,
    issue: form.issue.trim() || undefined,
    workspace: form.workspace.trim() || undefined,
    kind: form.isService && mayChoose("service") ? "service" : "developer",
    protected: form.isProtected && mayChoose("protected"),
  };

  return (
    <ActionDialog
      title="New agent"
      description="It outlives Curfew itself. On this machine it runs as Curfew's own user."
      action={useActions().spawn}
      input={request}
      disabled={!mayType && !template}
      submit="Start agent"
      onClose={close}
      result={({ agent }) =>
        agent?.budget?.warning && (
          <Notice tone="warn" title="It has started, but Curfew cannot keep to its budget.">
            {agent.budget.warning}
          </Notice>
        )
      }
    >
      {!mayType && templates?.length === 0 && (
        <Notice tone="warn" title="There are no templates yet.">
          Your role starts agents from templates. Ask an admin to add one in Settings.
        </Notice>
      )}
      <TextField data-autofocus mono required label="Name" placeholder="fix-auth" {...bind("name")} />
      {Boolean(templates?.length) && (
        <SelectField
          label="Template"
          hint={
            template && (
              <>
                <Name>{template.command}</Name> {template.description}
                <MissingVariables template={template} />
              </>
            )
          }
          options={sources}
          {...bind("template")}
          value={template?.name ?? ""}
        />
      )}
      {mayType && !template && (
        <TextField
          mono
          required
          label="Command"
          placeholder="claude"
          hint="It gets only basic variables such as PATH and HOME. To pass your own, use curfew spawn."
          {...bind("command")}
        />
      )}
      <TextField
        mono
        required={!template?.directory}
        label="Directory"
        placeholder={template?.directory ?? "~/src/project"}
        list={listId}
        {...bind("cwd")}
      />
      <datalist id={listId}>
        {directories.map((directory) => (
          <option key={directory} value={directory} />
        ))}
      </datalist>
      <TextArea
        label={
          <>
            First prompt <span className="font-normal text-faint">(optional)</span>
          </>
        }
        placeholder="Fix the flaky invoice test"
        hint="It is typed in once the agent is ready."
        {...bind("prompt")}
      />
      <div className="grid grid-cols-2 gap-3 sm:grid-cols-3">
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
        <TextField
          label={
            <>
              Budget <span className="font-normal text-faint">(optional)</span>
            </>
          }
          placeholder={template?.budget ? budgetAsTyped(template.budget) : "$5, or 2M tokens"}
          {...bind("budget")}
        />
      </div>
      <fieldset hidden={Boolean(template?.backend) || !mayChoose("backend")}>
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
              onChange={() => set({ backend: option.name })}
            >
              {option.name}
            </Choice>
          ))}
        </div>
      </fieldset>
      {takesImage && (
        <TextField mono label="Image" placeholder="The backend's own, if it has one" {...bind("image")} />
      )}
      <div className="grid gap-3 border-t pt-4 empty:hidden sm:grid-cols-2">
        {mayChoose("service") && (
          <Choice
            checked={form.isService}
            hint="Long-lived and shared, like a merge queue."
            onChange={(isService) => set({ isService })}
          >
            Service
          </Choice>
        )}
        {mayChoose("protected") && (
          <Choice
            checked={form.isProtected}
            hint="Spared unless it is the target itself."
            onChange={(isProtected) => set({ isProtected })}
          >
            Protected
          </Choice>
        )}
      </div>
    </ActionDialog>
  );
}
