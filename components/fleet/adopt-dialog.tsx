import { Import } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Adoptable } from "@/lib/model/shapes/backends";
import { unique } from "@/lib/util/collections";
import { plural } from "@/lib/util/format";
import { shellJoin } from "@/lib/util/shell";
import { useAdoptable } from "../data/queries";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { useDialogs } from "../shell/dialogs";
import { Button } from "../ui/button";
import { Dialog, DialogBody, DialogFooter, DialogForm } from "../ui/dialog";
import { EmptyState } from "../ui/empty-state";
import { Choice, TextField } from "../ui/fields";
import { LoadState } from "../ui/load-state";
import { ErrorNotice } from "../ui/notice";
import { Directory, Name, Tag } from "../ui/text";

export function agentsFirst(sessions: Adoptable[]): Adoptable[] {
  return sessions.toSorted((a, b) => Number(b.recognised) - Number(a.recognised));
}

export function SessionTags({ session }: { session: Adoptable }): ReactNode {
  const { harness, tool, issue, workspace } = session;
  const tags = [
    harness !== "generic" && harness,
    tool?.title,
    issue,
    workspace,
    session.protected && "protected",
    session.isDismissed && "taken off the fleet",
  ];
  return (
    <span className="inline-flex shrink-0 gap-1">
      {unique(tags).map((tag) => tag && <Tag key={tag}>{tag}</Tag>)}
    </span>
  );
}

function SessionDetails({
  session: { command, directory, place, conversationId, obstacle },
}: {
  session: Adoptable;
}): ReactNode {
  return (
    <>
      <span className="block truncate">
        <Name>{shellJoin(command)}</Name>
      </span>
      <span className="block truncate text-faint">
        <Directory path={directory} /> · <bdi>{place}</bdi>
      </span>
      {conversationId && (
        <span className="block truncate text-faint">
          Conversation <Name>{conversationId}</Name>
        </span>
      )}
      {obstacle && <span className="block text-warn">{obstacle}</span>}
    </>
  );
}

export function AdoptDialog(): ReactNode {
  const { close } = useDialogs();
  const query = useAdoptable();
  const adoption = useAction(useActions().adopt);
  const [choices, setChoices] = useState<Record<string, boolean>>({});
  const [name, setName] = useState("");
  const [workspace, setWorkspace] = useState("");
  const sessions = agentsFirst(query.data?.sessions ?? []);
  const chosen = sessions.filter(
    ({ id, recognised, isDismissed }) => choices[id] ?? (recognised && !isDismissed),
  );
  const [only] = chosen.length === 1 ? chosen : [];

  function submit(): void {
    const request = {
      sessions: chosen.map(({ id }) => id),
      name: (only && name.trim()) || undefined,
      workspace: workspace.trim() || undefined,
    };
    adoption.mutate(request, { onSuccess: close });
  }

  return (
    <Dialog
      title="Adopt"
      description="Adopting types nothing into the session. Ending an adopted pane leaves the session's other panes alone."
      onClose={close}
    >
      <DialogForm onSubmit={submit}>
        <DialogBody>
          {!query.data && <LoadState what="sessions" query={query} />}
          {query.data && sessions.length === 0 && (
            <EmptyState
              icon={Import}
              title="Nothing to adopt"
              text="Start an agent CLI in tmux, a terminal, an editor or a container, and it appears here within seconds."
            />
          )}
          {sessions.length > 0 && (
            <>
              <ul className="max-h-72 divide-y overflow-y-auto rounded-lg border">
                {sessions.map((session) => (
                  <li key={session.id} className="px-3 py-2.5">
                    <Choice
                      checked={chosen.includes(session)}
                      onChange={(isChosen) => setChoices({ ...choices, [session.id]: isChosen })}
                      hint={<SessionDetails session={session} />}
                    >
                      <Name>{session.agentName ?? session.name}</Name> <SessionTags session={session} />
                    </Choice>
                  </li>
                ))}
              </ul>
              <div className="grid gap-3 sm:grid-cols-2">
                <TextField
                  mono
                  label="Name"
                  disabled={!only}
                  placeholder={only?.agentName ?? only?.name ?? "Each takes the name that is shown"}
                  value={only ? name : ""}
                  onChange={setName}
                />
                <TextField
                  mono
                  label="Workspace"
                  placeholder={only?.workspace ?? "default"}
                  value={workspace}
                  onChange={setWorkspace}
                />
              </div>
            </>
          )}
          <ErrorNotice error={adoption.error} />
        </DialogBody>
        <DialogFooter
          note={
            chosen.length < sessions.length && (
              <button
                type="button"
                className="text-accent hover:underline"
                onClick={() => setChoices(Object.fromEntries(sessions.map(({ id }) => [id, true])))}
              >
                Select all
              </button>
            )
          }
        >
          <Button data-autofocus onClick={close}>
            Cancel
          </Button>
          <Button type="submit" variant="primary" disabled={chosen.length === 0} busy={adoption.isPending}>
            Adopt {chosen.length > 0 && plural(chosen.length, "session")}
          </Button>
        </DialogFooter>
      </DialogForm>
    </Dialog>
  );
}
