import type { ReactNode } from "react";
import { type StandingHolder, VERBS, type Verb } from "@/db/types";
import { describeStanding, OWN_AGENTS_ID } from "@/lib/model/approval-wording";
import type { StandingView } from "@/lib/model/shapes/settings";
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
import { Expiry, Timestamp } from "../ui/text";
import { useForm } from "../ui/use-form";
import { useNow } from "../ui/use-now";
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
      description="It never lets an agent resume one that a person has paused or put to sleep, or act in another workspace."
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
        label="Allowed without asking"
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
          Only on itself and on agents that it started
        </Choice>
      )}
      <TextField
        required
        label="Reason"
        hint="History shows it each time that this approval is used."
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
        savesAtOnce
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

function StandingApproval({ standing }: { standing: StandingView }): ReactNode {
  const { id, reason, grantedBy, expiresAt } = standing;
  const { dropStanding } = useActions();
  const now = useNow();
  // Nothing is written when one runs out, so an open page would not hear of it.
  const expired = standing.expired || (expiresAt !== null && Date.parse(expiresAt) <= now);
  const says = describeStanding({ ...standing, expired });
  return (
    <Row
      title={
        expired ? (
          <span className="font-normal text-muted">
            <span className="font-medium text-warn">Expired:</span> {says}
          </span>
        ) : (
          says
        )
      }
      detail={
        <>
          <bdi>{capitalise(reason)}</bdi> · granted by {grantedBy.name} ·{" "}
          {expired && expiresAt ? (
            <>
              ended <Timestamp at={expiresAt} />
            </>
          ) : (
            <Expiry at={expiresAt} />
          )}
        </>
      }
    >
      <IfAllowed to="change the settings">
        <RemoveButton
          verb={expired ? "Remove" : "Revoke"}
          name="this standing approval"
          id={id}
          action={dropStanding}
          consequence={expired ? "It has expired, so this only takes it off the list." : `It says: ${says}`}
        />
      </IfAllowed>
    </Row>
  );
}

export function Standing(): ReactNode {
  const query = useStanding();
  const all = query.data?.standingApprovals;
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
        {(standing) => <StandingApproval key={standing.id} standing={standing} />}
      </List>
    </Section>
  );
}
