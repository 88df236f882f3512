import { ZapOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { describeInterrupted } from "@/lib/model/status";
import { listSome, plural } from "@/lib/util/format";
import { IfAllowed } from "../data/me";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { useDialogs } from "../shell/dialogs";
import { ActionDialog } from "../ui/action-dialog";
import { Button } from "../ui/button";
import { Choice } from "../ui/fields";
import { ErrorNotice } from "../ui/notice";
import { Opener } from "../ui/opener";
import { Name } from "../ui/text";

export function InterruptedBanner({ agents }: { agents: AgentView[] }): ReactNode {
  const { open } = useDialogs();
  const { restoreFleet, dismiss } = useActions();
  const restoring = useAction(restoreFleet);
  const [carriesOn, setCarriesOn] = useState(true);
  const waiting = agents.filter(
    ({ interrupted, operation, request }) => interrupted && !operation && !request,
  );
  if (waiting.length === 0) return null;
  const restore = async (): Promise<void> => {
    // The banner has gone by the time that the answer comes, and a mutation's own callback with it.
    const batch = await restoring.mutateAsync({ continue: carriesOn }).catch(() => null);
    if (batch) open({ kind: "progress", title: "Restore", batch });
  };
  return (
    <>
      <section
        aria-label="Interrupted agents"
        className="flex min-h-10 flex-wrap items-center gap-x-2.5 gap-y-1 rounded-lg border border-warn/30 bg-warn/6 py-1 pr-1.5 pl-3"
      >
        <ZapOff className="size-4 shrink-0 text-warn" />
        <p className="min-w-48 flex-1 sm:truncate">
          <span className="font-medium">{describeInterrupted(waiting.length)}</span>{" "}
          <span className="text-muted text-xs max-sm:hidden">
            <Name>{listSome(waiting.map(({ name }) => name))}</Name>
          </span>
        </p>
        <IfAllowed to="request operations">
          <Choice checked={carriesOn} onChange={setCarriesOn}>
            <span className="font-normal text-muted">Carry on with unfinished turns</span>
          </Choice>
        </IfAllowed>
        <div className="ml-auto flex gap-1.5">
          <IfAllowed to="dismiss agents">
            <Opener
              size="small"
              variant="ghost"
              dialog={(onClose) => (
                <ActionDialog
                  title={`Dismiss ${plural(waiting.length, "interrupted agent")}?`}
                  description="They leave the fleet. Their files and conversations stay, and each can still be woken from its page in History."
                  action={dismiss}
                  input={{ targets: waiting.map(({ id }) => `id:${id}`) }}
                  submit="Dismiss"
                  onClose={onClose}
                />
              )}
            >
              Dismiss…
            </Opener>
          </IfAllowed>
          <IfAllowed to="request operations">
            <Button size="small" variant="primary" busy={restoring.isPending} onClick={restore}>
              Restore
            </Button>
          </IfAllowed>
        </div>
      </section>
      <ErrorNotice error={restoring.error} />
    </>
  );
}
