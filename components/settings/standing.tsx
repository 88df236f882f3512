import type { ReactNode } from "react";
import { type StandingHolder, VERBS, type Verb } from "@/db/types";
import { describeStanding, OWN_AGENTS_ID } from "@/lib/model/approval-wording";
import { VERB_WORDS } from "@/lib/model/wording";
import { capitalise } from "@/lib/util/format";
import { IfAllowed, useCan } from "../data/me";
import { useActions } from "../data/session";
import { useStanding, useWorkspaces } from "../data/settings-queries";
import { useAction } from "../data/use-action";
import { ActionDialog } from "../ui/action-dialog";
import { CheckList, type Option, SelectField } from "../ui/choices";
import { Choice, TextField } from "../ui/fields";
import { ErrorNotice } from "../ui/notice";
import { PANEL_CLASS } from "../ui/panel";
import { Expiry } from "../ui/text";
import { useForm } from "../ui/use-form";
import { List, RemoveButton, Row, Section } from "./section";

const HOLDERS: Option<StandingHolder>[] = [
  { value: "agent", name: "One agent" },
  { value: "person", name: "One person" },
  { value: "owners", name: "Anyone, for their own agents" },
  { value: "agents", name: "Any agent or MCP client" },
  { value: "policies", name: "Any policy" },
  { value: "schedules", name: "Any schedule" },
];

function GrantDialog({ onClose }: { onClose(): void }): ReactNode {
  const { values, set, bind } = useForm({
    holder: "agent" as StandingHolder,
    who: "",
    verbs: [] as Verb[],
    workspace: "",
    ownOnly: false,
    expiresIn: "7d",
    reason: "",
  });
  const workspaces = (useWorkspaces().data?.workspaces ?? []).map(({ name }) => ({ value: name, name }));
  const { who, ...scope } = values;
  const isForOne = values.holder === "agent" || values.holder === "person";
  const input = {
    ...scope,
    ...(isForOne && { who: who.trim() }),
    workspace: values.workspace || null,
    expiresIn: values.expiresIn.trim() || null,
  };
  return (
    <ActionDialog
      title="New standing approval"
      description="It never lets an agent lift a person's gate, or reach into another workspace."
      action={useActions().addStanding}
      input={input}
      submit="Grant"
      onClose={onClose}
    >
      <div className="grid grid-cols-2 gap-3">
        <SelectField label="For" options={HOLDERS} {...bind("holder")} />
        {isForOne && <TextField data-autofocus mono required label="Name" {...bind("who")} />}
      </div>
      <CheckList
        label="Verbs"
        options={VERBS.map((value) => ({ value, name: VERB_WORDS[value].label }))}
        values={values.verbs}
        onChange={(verbs) => set({ verbs })}
      />
      <div className="grid grid-cols-2 gap-3">
        <SelectField
          label="Workspace"
          options={[{ value: "", name: "Any" }, ...workspaces]}
          {...bind("workspace")}
        />
        <TextField label="Expires after" hint="Empty for never." {...bind("expiresIn")} />
      </div>
      {values.holder !== "owners" && (
        <Choice checked={values.ownOnly} onChange={(ownOnly) => set({ ownOnly })}>
          Only on itself and on what it spawned
        </Choice>
      )}
      <TextField
        required
        label="Reason"
        hint="The log gives it each time that this is used."
        {...bind("reason")}
      />
    </ActionDialog>
  );
}

function OwnAgentsSwitch({ isOn }: { isOn: boolean }): ReactNode {
  const change = useAction(useActions().switchOwnAgents);
  return (
    <div className={`${PANEL_CLASS} space-y-2 px-4 py-3`}>
      <Choice
        checked={isOn}
        disabled={!useCan("change the settings")}
        onChange={(enabled) => change.mutate({ enabled })}
        hint="An agent's owner can then kill, force kill or hibernate it without approval. Services, protected agents and other people's agents below it still need one."
      >
        People may stop their own agents
      </Choice>
      <ErrorNotice error={change.error} />
    </div>
  );
}

export function Standing(): ReactNode {
  const query = useStanding();
  const all = query.data?.standingApprovals;
  const { dropStanding } = useActions();
  return (
    <Section
      title="Standing approvals"
      text="Approval given ahead of time. An agent's request that none of these covers waits for a person."
      add={{
        label: "Grant one",
        needs: "change the settings",
        dialog: (onClose) => <GrantDialog onClose={onClose} />,
      }}
    >
      {all && <OwnAgentsSwitch isOn={all.some(({ id }) => id === OWN_AGENTS_ID)} />}
      <List what="standing approvals" query={query} items={all}>
        {(standing) => (
          <Row
            key={standing.id}
            title={describeStanding(standing)}
            detail={
              <>
                <bdi>{capitalise(standing.reason)}</bdi> · granted by {standing.grantedBy.name} ·{" "}
                <Expiry at={standing.expiresAt} />
              </>
            }
          >
            <IfAllowed to="change the settings">
              <RemoveButton
                verb="Revoke"
                name="this standing approval"
                id={standing.id}
                action={dropStanding}
                consequence={`It says: ${describeStanding(standing)}`}
              />
            </IfAllowed>
          </Row>
        )}
      </List>
    </Section>
  );
}
