import { type ReactNode, useState } from "react";
import { POLICY_NAMES, type PolicyLimit, type PolicyName } from "@/db/types";
import { budgetAsTyped } from "@/lib/model/budget";
import { POLICIES } from "@/lib/model/policies";
import type { PolicyPreview, WorkspaceView } from "@/lib/model/shapes/settings";
import { formatExactDuration, listSome } from "@/lib/util/format";
import { IfAllowed } from "../data/me";
import { useActions } from "../data/session";
import { usePolicyPreview, useWorkspaces } from "../data/settings-queries";
import { ActionDialog } from "../ui/action-dialog";
import { SelectField } from "../ui/choices";
import { TextField } from "../ui/fields";
import { focusIfScrolling } from "../ui/focus-if-scrolling";
import { LoadState } from "../ui/load-state";
import { Notice } from "../ui/notice";
import { Opener } from "../ui/opener";
import { Panel } from "../ui/panel";
import { Name } from "../ui/text";
import { Section, SettingLine } from "./section";

interface PolicyProps {
  workspace: WorkspaceView;
  policy: PolicyName;
}

const LOOP_OPTIONS = [
  { value: "interrupt", name: "Interrupt it: end its turn, and leave it running" },
  { value: "pause", name: "Pause it, with the agents below it" },
];

function asTyped(policy: PolicyName, limit: PolicyLimit): string {
  if (typeof limit !== "number") return typeof limit === "string" ? limit : budgetAsTyped(limit);
  const { unit } = POLICIES[policy];
  if (unit === "size") return `${Number((limit / 2 ** 20).toFixed(3))} MB`;
  return unit === "duration" ? formatExactDuration(limit) : String(limit);
}

function Preview({ preview: { summary, agents } }: { preview: PolicyPreview }): ReactNode {
  return (
    <Notice
      role="status"
      tone={agents.some(({ exemption }) => !exemption) ? "warn" : "neutral"}
      title={summary}
    >
      {agents.length > 0 && (
        <ul ref={focusIfScrolling} className="max-h-56 space-y-1 overflow-y-auto pt-1">
          {agents.map(({ id, name, why, exemption, children }) => (
            <li key={id} className={exemption ? "text-faint" : "text-ink"}>
              <Name>{name}</Name> {why}
              {exemption && `, but is left alone: ${exemption}`}
              {children.length > 0 && `, and takes ${listSome(children)} with it`}.
            </li>
          ))}
        </ul>
      )}
    </Notice>
  );
}

/** A policy cannot be turned on until its preview has loaded for that exact limit. */
function PolicyDialog({
  workspace: { name: workspace, policies },
  policy,
  onClose,
}: PolicyProps & { onClose(): void }): ReactNode {
  const { title, unit, example, describe } = POLICIES[policy];
  const current = policies[policy];
  const [limit, setLimit] = useState(current === undefined ? example : asTyped(policy, current));
  const query = usePolicyPreview({ workspace, policy, limit });
  const preview = query.error ? undefined : query.data?.preview;
  return (
    <ActionDialog
      title={`${title} policy in ${workspace}`}
      action={useActions().changePolicy}
      input={{ workspace, policy, limit }}
      disabled={!preview || query.isPlaceholderData}
      submit={current === undefined ? "Turn on" : "Save"}
      onClose={onClose}
    >
      {unit === "action" ? (
        <SelectField
          label="When an agent loops"
          hint={query.error?.message}
          options={LOOP_OPTIONS}
          value={limit}
          onChange={setLimit}
        />
      ) : (
        <TextField
          data-autofocus
          required
          label="Limit"
          hint={query.error?.message ?? (preview ? `${describe(preview.limit)}.` : "…")}
          value={limit}
          onChange={setLimit}
        />
      )}
      {preview && <Preview preview={preview} />}
    </ActionDialog>
  );
}

function Policy({ workspace, policy }: PolicyProps): ReactNode {
  const { changePolicy } = useActions();
  const { title, describe } = POLICIES[policy];
  const limit = workspace.policies[policy];
  const which = `the ${title.toLowerCase()} policy in ${workspace.name}`;
  const verb = limit === undefined ? "Set up" : "Change";
  const buttons = (
    <IfAllowed to="change the settings">
      <Opener
        variant="ghost"
        size="small"
        aria-label={`${verb} ${which}`}
        dialog={(onClose) => <PolicyDialog {...{ workspace, policy, onClose }} />}
      >
        {verb}
      </Opener>
      {limit !== undefined && (
        <Opener
          variant="ghost"
          size="small"
          aria-label={`Turn off ${which}`}
          dialog={(onClose) => (
            <ActionDialog
              title={`Turn off ${which}?`}
              description="What it has already asked for goes on."
              action={changePolicy}
              input={{ workspace: workspace.name, policy, limit: null }}
              submit="Turn off"
              onClose={onClose}
            />
          )}
        >
          Turn off
        </Opener>
      )}
    </IfAllowed>
  );
  return (
    <SettingLine name={title} isSet={limit !== undefined} button={buttons}>
      {limit === undefined ? "Off" : describe(limit)}
    </SettingLine>
  );
}

export function Policies(): ReactNode {
  const query = useWorkspaces();
  return (
    <Section
      title="Policies"
      text="Limits that Curfew enforces by itself. They hibernate idle agents, ask to force-kill unresponsive ones, pause those over a memory or time limit, cap how many run, set budgets, and break loops. A policy never resumes an agent that has been paused or put to sleep, and leaves services and protected agents alone. It waits for approval where the rules ask for one, except to freeze an agent at its budget."
    >
      {!query.data && <LoadState what="the policies" query={query} />}
      {query.data?.workspaces.map((workspace) => (
        <Panel key={workspace.name} flush title={workspace.name}>
          <ul className="divide-y">
            {POLICY_NAMES.map((policy) => (
              <Policy key={policy} workspace={workspace} policy={policy} />
            ))}
          </ul>
        </Panel>
      ))}
    </Section>
  );
}
