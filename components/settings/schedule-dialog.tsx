import type { ReactNode } from "react";
import { SCHEDULE_VERBS, type ScheduleVerb, WEEKDAYS, type Weekday } from "@/db/types";
import type { ScheduleView } from "@/lib/model/shapes/schedules";
import { VERB_WORDS } from "@/lib/model/wording";
import { ownTimeZone } from "@/lib/util/clock";
import { unique } from "@/lib/util/collections";
import { capitalise } from "@/lib/util/format";
import { useActions } from "../data/session";
import { useWorkspaces } from "../data/settings-queries";
import { ActionDialog } from "../ui/action-dialog";
import { CheckList, SelectField } from "../ui/choices";
import { Choice, TextField } from "../ui/fields";
import { Notice } from "../ui/notice";
import { useForm } from "../ui/use-form";

const DAYS = WEEKDAYS.map((value) => ({ value, name: capitalise(value) }));

export function ScheduleDialog({
  schedule,
  onClose,
}: {
  schedule?: ScheduleView;
  onClose(): void;
}): ReactNode {
  const { newSchedule, editSchedule } = useActions();
  const { values, set, bind } = useForm({
    name: schedule?.name ?? "evening",
    workspace: schedule?.workspace ?? "",
    verb: schedule?.verb ?? ("hibernate" as ScheduleVerb),
    stop: schedule?.stop ?? "19:00",
    wake: schedule ? (schedule.wake ?? "") : "08:00",
    days: schedule?.days ?? (WEEKDAYS.slice(0, 5) as Weekday[]),
    wakeDays: schedule?.wakeDays ?? null,
    zone: schedule?.zone ?? ownTimeZone(),
    continue: schedule?.continue ?? true,
  });
  const known = (useWorkspaces().data?.workspaces ?? []).map(({ name }) => name);
  const workspaces = unique(["", values.workspace, ...known]);
  const zones = unique([values.zone, "UTC", ...Intl.supportedValuesOf("timeZone")]).sort();
  const wake = (values.verb !== "kill" && values.wake) || null;
  const input = {
    ...values,
    workspace: values.workspace || null,
    wake,
    wakeDays: wake ? values.wakeDays : null,
  };
  return (
    <ActionDialog
      title={schedule ? `Change ${schedule.name}` : "New schedule"}
      description="People are warned ten minutes before. Services, protected agents and paused ones are spared."
      action={(terms: typeof input) =>
        schedule ? editSchedule({ ...terms, id: schedule.id }) : newSchedule(terms)
      }
      input={input}
      submit="Save"
      result={({ warning }) =>
        warning && (
          <Notice tone="warn" title="It is saved.">
            {warning}
          </Notice>
        )
      }
      onClose={onClose}
    >
      <div className="grid grid-cols-2 gap-3">
        <TextField data-autofocus required label="Name" {...bind("name")} />
        <SelectField
          label="Workspace"
          options={workspaces.map((value) => ({ value, name: value || "Every workspace" }))}
          {...bind("workspace")}
        />
        <SelectField
          label="What it does"
          options={SCHEDULE_VERBS.map((value) => ({ value, name: VERB_WORDS[value].label }))}
          {...bind("verb")}
        />
        <SelectField
          label="Time zone"
          options={zones.map((value) => ({ value, name: value }))}
          {...bind("zone")}
        />
        <TextField required type="time" label="Stop at" {...bind("stop")} />
        {values.verb !== "kill" && (
          <TextField
            type="time"
            label="Bring back at"
            hint="Empty to leave them stopped."
            {...bind("wake")}
          />
        )}
      </div>
      <CheckList label="Days" options={DAYS} values={values.days} onChange={(days) => set({ days })} />
      {wake && (
        <Choice
          checked={values.wakeDays !== null}
          onChange={(isOn) => set({ wakeDays: isOn ? values.days : null })}
          hint="Otherwise they come back on the next of the days above, so Friday's stop can last until Monday."
        >
          Bring them back on other days
        </Choice>
      )}
      {wake && values.wakeDays && (
        <CheckList
          label="Days to come back"
          options={DAYS}
          values={values.wakeDays}
          onChange={(wakeDays) => set({ wakeDays })}
        />
      )}
      {wake && values.verb === "hibernate" && (
        <Choice
          checked={values.continue}
          onChange={(isOn) => set({ continue: isOn })}
          hint="An agent that had finished is left in peace."
        >
          Tell those that were in the middle of a turn to carry on
        </Choice>
      )}
    </ActionDialog>
  );
}
