import type { ReactNode } from "react";
import { describePurged } from "@/lib/model/purge-wording";
import { parseTime } from "@/lib/util/time";
import { IfAllowed } from "../data/me";
import { useActions } from "../data/session";
import { ActionDialog } from "../ui/action-dialog";
import { TextField } from "../ui/fields";
import { Opener } from "../ui/opener";
import { useForm } from "../ui/use-form";
import { Section } from "./section";

function PurgeDialog({ onClose }: { onClose(): void }): ReactNode {
  const { values, bind } = useForm({ agent: "", before: "", reason: "" });
  const [agent, before] = [values.agent.trim(), values.before.trim()];
  // A day starts at the reader's midnight. Text that does not parse is sent as it is, so that the server explains why.
  const input = {
    reason: values.reason,
    ...(agent && { agent }),
    ...(before && { before: parseTime(before, "start")?.toISOString() ?? before }),
  };
  return (
    <ActionDialog
      danger
      title="Purge screens and handoffs"
      description="This cannot be undone. The log stays whole, and records the purge."
      action={useActions().purge}
      input={input}
      disabled={!agent && !before}
      submit="Purge"
      result={({ purged }) => `Purged ${describePurged(purged)}.`}
      onClose={onClose}
    >
      <div className="grid grid-cols-2 gap-3">
        <TextField mono label="Of the agent" hint="Empty for every ended agent." {...bind("agent")} />
        <TextField
          label="From before"
          placeholder="30d, or 2026-12-01"
          hint="Empty for any time."
          {...bind("before")}
        />
      </div>
      <TextField label="Reason" {...bind("reason")} />
    </ActionDialog>
  );
}

export function Purge(): ReactNode {
  return (
    <Section
      title="Saved screens and handoffs"
      text="They may hold secrets, so they are kept beside the lifecycle log, which has only their hashes. An admin can purge them, with the messages that were sent and the tasks that agents reported."
    >
      <IfAllowed to="purge screens and handoffs">
        <Opener dialog={(onClose) => <PurgeDialog onClose={onClose} />}>Purge…</Opener>
      </IfAllowed>
    </Section>
  );
}
