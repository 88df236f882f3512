import type { ReactNode } from "react";
import { VERBS } from "@/db/types";
import type { WorkspaceView } from "@/lib/model/shapes/settings";
import { VERB_WORDS } from "@/lib/model/wording";
import { formatDuration, plural } from "@/lib/util/format";
import { IfAllowed } from "../data/me";
import { useActions } from "../data/session";
import { useUsers, useWorkspaces } from "../data/settings-queries";
import { LoadState } from "../ui/load-state";
import { Panel } from "../ui/panel";
import { ChangeButton, RemoveButton, Section, SettingLine } from "./section";
import { ManagersDialog, RuleDialog } from "./workspace-dialogs";

function Workspace({
  workspace,
  defaultTimeLimitMs,
}: {
  workspace: WorkspaceView;
  defaultTimeLimitMs: number;
}): ReactNode {
  const people = useUsers().data?.users ?? [];
  const { name, managers, rules } = workspace;
  const namesOf = (ids: string[]): string =>
    people
      .filter(({ id }) => ids.includes(id))
      .map((person) => person.name)
      .join(", ");
  const change = (what: string, dialog: (onClose: () => void) => ReactNode): ReactNode => (
    <IfAllowed to="change the settings">
      <ChangeButton name={`${what} of ${name}`} dialog={dialog} />
    </IfAllowed>
  );
  const { dropWorkspace } = useActions();
  const remove = name !== "default" && (
    <IfAllowed to="change the settings">
      {/* The padding leaves room for the focus ring. */}
      <div className="p-1">
        <RemoveButton
          verb="Remove"
          name={`the workspace ${name}`}
          id={name}
          action={dropWorkspace}
          consequence="Its approval rules, policies and list of managers go with it. History keeps what happened there. It must have no agents left."
        />
      </div>
    </IfAllowed>
  );
  return (
    <Panel flush title={name} aside={remove}>
      <ul className="divide-y">
        <SettingLine
          name="Managers"
          isSet={managers.length > 0}
          button={change("the managers", (onClose) => (
            <ManagersDialog workspace={workspace} onClose={onClose} />
          ))}
        >
          {namesOf(managers) || "None"}
        </SettingLine>
        {VERBS.map((verb) => {
          const { quorum, approvers, timeLimitMs, problem, warning } = rules[verb];
          const from = namesOf(approvers) || (managers.length > 0 ? "its managers" : "any approver or admin");
          return (
            <SettingLine
              key={verb}
              name={VERB_WORDS[verb].label}
              isSet={quorum > 0}
              button={change(`the ${verb} rule`, (onClose) => (
                <RuleDialog {...{ workspace, verb, defaultTimeLimitMs, onClose }} />
              ))}
            >
              {quorum === 0
                ? "No approval"
                : `${plural(quorum, "approval")} from ${from}, within ${formatDuration(timeLimitMs ?? defaultTimeLimitMs)}`}
              {warning && <span className="block text-warn text-xs">{warning}</span>}
              {problem && (
                <span className="block text-warn text-xs">
                  {problem} Until that is fixed, other approvers fill in, if there are any.
                </span>
              )}
            </SettingLine>
          );
        })}
      </ul>
    </Panel>
  );
}

export function Workspaces(): ReactNode {
  const query = useWorkspaces();
  const { data } = query;
  return (
    <Section
      title="Workspaces and approval rules"
      text="A workspace is a group of agents with its own rules on who must agree before one is stopped or resumed. A request that touches several workspaces needs approval from each. If only the person who asks could approve, confirming is enough."
      add={{
        label: "New workspace",
        needs: "change the settings",
        dialog: (onClose) => <ManagersDialog onClose={onClose} />,
      }}
    >
      {data ? (
        data.workspaces.map((workspace) => (
          <Workspace
            key={workspace.name}
            workspace={workspace}
            defaultTimeLimitMs={data.defaultTimeLimitMs}
          />
        ))
      ) : (
        <LoadState what="the workspaces" query={query} />
      )}
    </Section>
  );
}
