import { type ReactNode, useState } from "react";
import type { ActionResult } from "@/lib/model/action-result";
import { describePurged } from "@/lib/model/purge-wording";
import type { Purged } from "@/lib/model/shapes/log";
import { parseTime } from "@/lib/util/time";
import { IfAllowed } from "../data/me";
import { useActions } from "../data/session";
import { ActionDialog } from "../ui/action-dialog";
import { TextField } from "../ui/fields";
import { Notice } from "../ui/notice";
import { Opener } from "../ui/opener";
import { Name, Timestamp } from "../ui/text";
import { useForm } from "../ui/use-form";
import { Section } from "./section";

interface Scope {
  agent?: string;
  before?: string;
  reason: string;
}

interface ConfirmProps {
  scope: Scope;
  found: Purged;
  onBack(): void;
  onClose(): void;
}

function ConfirmDialog({ scope, found, onBack, onClose }: ConfirmProps): ReactNode {
  const { purge } = useActions();
  const [isPurged, setIsPurged] = useState(false);
  const isEmpty = Object.values(found).every((count) => count === 0);
  async function purgeScope(input: Scope): ReturnType<typeof purge> {
    const result = await purge(input);
    setIsPurged("data" in result);
    return result;
  }
  return (
    <ActionDialog
      danger
      title="Purge screens and handoffs"
      description="This cannot be undone. History stays, and records the purge."
      action={purgeScope}
      input={scope}
      submit="Purge"
      result={({ purged }) => `Purged ${describePurged(purged)}.`}
      onClose={isPurged ? onClose : onBack}
    >
      <Notice
        role="status"
        tone={isEmpty ? "neutral" : "warn"}
        title={`This deletes ${describePurged(found)}.`}
      >
        <p>
          Of {scope.agent ? <Name>{scope.agent}</Name> : "every agent that has ended"}, from{" "}
          {scope.before ? (
            <>
              before <Timestamp at={scope.before} />
            </>
          ) : (
            "any time"
          )}
          .
        </p>
      </Notice>
    </ActionDialog>
  );
}

function PurgeDialog({ onClose }: { onClose(): void }): ReactNode {
  const { purge } = useActions();
  const { values, bind } = useForm({ agent: "", before: "", reason: "" });
  // It keeps the scope that was counted, since "30d" moves on with the clock.
  const [preview, setPreview] = useState<{ scope: Scope; found: Purged } | null>(null);
  if (preview) return <ConfirmDialog {...preview} onBack={() => setPreview(null)} onClose={onClose} />;

  const [agent, before] = [values.agent.trim(), values.before.trim()];
  // A day starts at the reader's midnight. Text that does not parse is sent as it is, so that the server explains why.
  const input = {
    reason: values.reason,
    ...(agent && { agent }),
    ...(before && { before: parseTime(before, "start")?.toISOString() ?? before }),
  };
  async function count(scope: Scope): Promise<ActionResult<{ scope: Scope; found: Purged }>> {
    const result = await purge({ ...scope, dryRun: true });
    return "data" in result ? { data: { scope, found: result.data.purged } } : result;
  }
  return (
    <ActionDialog
      title="Purge screens and handoffs"
      description="Name an agent, a time or both. You will see how much that is before anything is deleted."
      action={count}
      input={input}
      disabled={!agent && !before}
      submit="Preview"
      onDone={setPreview}
      onClose={onClose}
    >
      <div className="grid grid-cols-2 gap-3">
        <TextField
          data-autofocus
          mono
          label="Of the agent"
          hint="Empty for every ended agent."
          {...bind("agent")}
        />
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
      text="When it stops an agent, Curfew saves its last screen and its handoff: the note that it leaves for whoever carries on. These may hold secrets. An admin can purge them for good, with the messages that were sent and the tasks that agents reported. History stays."
    >
      <IfAllowed to="purge screens and handoffs">
        <Opener dialog={(onClose) => <PurgeDialog onClose={onClose} />}>Purge…</Opener>
      </IfAllowed>
    </Section>
  );
}
