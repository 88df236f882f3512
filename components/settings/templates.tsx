import type { ReactNode } from "react";
import { TEMPLATE_CHOICES, type TemplateChoice } from "@/db/types";
import { budgetAsTyped, formatBudget } from "@/lib/model/budget";
import type { TemplateView } from "@/lib/model/shapes/settings";
import { IfAllowed } from "../data/me";
import { useBackends } from "../data/queries";
import { useActions } from "../data/session";
import { useTemplates } from "../data/settings-queries";
import { ActionDialog } from "../ui/action-dialog";
import { SelectField } from "../ui/choices";
import { Choice, TextField } from "../ui/fields";
import { Notice } from "../ui/notice";
import { Directory, Name, Tag } from "../ui/text";
import { useForm } from "../ui/use-form";
import { MissingVariables } from "./missing-variables";
import { ChangeButton, List, RemoveButton, Row, Section } from "./section";

const CHOICE_WORDS: Record<TemplateChoice, string> = {
  backend: "Choose the backend",
  service: "Make it a service",
  protected: "Protect it",
};

function TemplateDialog({ template, onClose }: { template?: TemplateView; onClose(): void }): ReactNode {
  const { values, set, bind } = useForm({
    name: template?.name ?? "",
    description: template?.description ?? "",
    command: template?.command ?? "",
    directory: template?.directory ?? "",
    backend: template?.backend ?? "",
    harness: template?.harness ?? "",
    variables: template?.variables.join(", ") ?? "",
    budget: template?.budget ? budgetAsTyped(template.budget) : "",
    openToAgents: template?.openToAgents ?? false,
    operatorChoices: template?.operatorChoices ?? [],
  });
  const backends = (useBackends().data?.backends ?? []).map(({ name }) => ({ value: name, name }));
  const input = {
    ...values,
    name: values.name.trim(),
    budget: values.budget.trim() || null,
    variables: values.variables.split(/[\s,]+/).filter(Boolean),
  };
  const isTaken = useTemplates().data?.templates.some(({ name }) => name === input.name) && !template;
  return (
    <ActionDialog
      title={template ? `Change ${template.name}` : "New template"}
      action={useActions().setTemplate}
      input={input}
      submit="Save"
      onClose={onClose}
    >
      {!template && (
        <TextField data-autofocus mono required label="Name" placeholder="claude" {...bind("name")} />
      )}
      {isTaken && <Notice tone="warn" title="Saving replaces the template of that name." />}
      <TextField
        mono
        required
        label="Command"
        placeholder="claude --model opus"
        hint="Everyone who can sign in can read it, so keep secrets out."
        {...bind("command")}
      />
      <TextField
        mono
        label="Directory"
        placeholder="~/src"
        hint="Operators may start it here or below. Empty for anywhere."
        {...bind("directory")}
      />
      <TextField
        mono
        label="Variables"
        placeholder="ANTHROPIC_API_KEY"
        hint="Names only. Agents get the values from the environment of Curfew's server."
        {...bind("variables")}
      />
      {input.variables.length > 0 && (
        <Choice
          checked={values.openToAgents}
          hint="An agent that starts it can get at these variables."
          onChange={(openToAgents) => set({ openToAgents })}
        >
          Agents may start it too
        </Choice>
      )}
      <div className="grid grid-cols-2 gap-3">
        <SelectField
          label="Backend"
          options={[{ value: "", name: "The usual one" }, ...backends]}
          {...bind("backend")}
        />
        <TextField mono label="Agent CLI" placeholder="Detected from the command" {...bind("harness")} />
      </div>
      <fieldset>
        <legend className="mb-1.5 font-medium">Operators may</legend>
        <div className="flex flex-wrap gap-x-5 gap-y-2">
          {TEMPLATE_CHOICES.filter((choice) => choice !== "backend" || !values.backend).map((choice) => (
            <Choice
              key={choice}
              checked={values.operatorChoices.includes(choice)}
              onChange={(isOn) =>
                set({
                  operatorChoices: [
                    ...values.operatorChoices.filter((other) => other !== choice),
                    ...(isOn ? [choice] : []),
                  ],
                })
              }
            >
              {CHOICE_WORDS[choice]}
            </Choice>
          ))}
        </div>
      </fieldset>
      <TextField
        label="Budget"
        placeholder="$5, or 2M tokens"
        hint="Each agent that is started from it is frozen at this limit. Empty for none."
        {...bind("budget")}
      />
      <TextField label="Description" {...bind("description")} />
    </ActionDialog>
  );
}

function Template({ template }: { template: TemplateView }): ReactNode {
  const { name, description, command, directory, backend } = template;
  const { dropTemplate } = useActions();
  return (
    <Row
      title={
        <>
          <Name>{name}</Name> {backend && <Tag>{backend}</Tag>}{" "}
          {template.openToAgents && <Tag>open to agents</Tag>}{" "}
          {template.budget && <Tag>budget {formatBudget(template.budget)}</Tag>}{" "}
          <bdi className="font-normal text-muted">{description}</bdi>
        </>
      }
      detail={
        <>
          <Name>{command}</Name> ·{" "}
          {directory ? (
            <>
              in <Directory path={directory} />
            </>
          ) : (
            "in any directory"
          )}
          <MissingVariables template={template} />
        </>
      }
    >
      <IfAllowed to="change the settings">
        <ChangeButton
          name={name}
          dialog={(onClose) => <TemplateDialog template={template} onClose={onClose} />}
        />
        <RemoveButton
          verb="Remove"
          name={name}
          id={name}
          action={dropTemplate}
          consequence="Agents that were started from it keep running."
        />
      </IfAllowed>
    </Row>
  );
}

export function Templates(): ReactNode {
  const query = useTemplates();
  return (
    <Section
      title="Agent templates"
      text="Ready-made commands that operators can start agents from. Only an admin may type a command, because it runs as Curfew's own user."
      add={{
        label: "New template",
        needs: "change the settings",
        dialog: (onClose) => <TemplateDialog onClose={onClose} />,
      }}
    >
      <List what="templates" query={query} items={query.data?.templates}>
        {(template) => <Template key={template.name} template={template} />}
      </List>
    </Section>
  );
}
