import { FlaskConical, Import, type LucideIcon, Plus } from "lucide-react";
import type { ReactNode } from "react";
import type { Permission } from "@/lib/model/permissions";
import { IfAllowed, useCan } from "../data/me";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { useDialogs } from "../shell/dialogs";
import { Logo } from "../shell/logo";
import { Button } from "../ui/button";
import { CopyCommand } from "../ui/copy-command";
import { ErrorNotice } from "../ui/notice";
import { PANEL_CLASS } from "../ui/panel";
import { AdoptStrip } from "./adopt-strip";
import { FoundAgents, useWatchable } from "./found-agents";

function Way({
  icon: Icon,
  needs,
  title,
  text,
  children,
}: {
  icon: LucideIcon;
  needs: Permission;
  title: string;
  text: string;
  children: ReactNode;
}): ReactNode {
  if (!useCan(needs)) return null;
  return (
    <div className={`${PANEL_CLASS} flex flex-col items-start p-5`}>
      <Icon className="size-5 text-accent" />
      <h3 className="mt-3 font-semibold">{title}</h3>
      <p className="mt-1 mb-4 flex-1 text-muted">{text}</p>
      {children}
    </div>
  );
}

export function Welcome(): ReactNode {
  return useCan("adopt agents") ? <WelcomeWithFound /> : <Ways />;
}

function WelcomeWithFound(): ReactNode {
  const found = useWatchable();
  return (
    <>
      {found.length === 0 && <AdoptStrip isHeld={false} />}
      <Ways lead={found.length > 0 && <FoundAgents found={found} />} />
    </>
  );
}

function Ways({ lead }: { lead?: ReactNode }): ReactNode {
  const { open } = useDialogs();
  const demo = useAction(useActions().tryDemo);
  return (
    <div className="mx-auto max-w-4xl space-y-6 pt-8 sm:pt-20">
      {lead || (
        <div className="flex flex-col items-center text-center">
          <Logo size={40} />
          <h2 className="mt-4 font-semibold text-xl tracking-tight">No agents yet</h2>
          <p className="mt-1.5 max-w-md text-muted">
            When Curfew stops an agent, nothing is left running, no work is lost, nothing else is hit, and
            everything is on record.
          </p>
        </div>
      )}
      <div className="grid gap-3 sm:auto-cols-fr sm:grid-flow-col">
        <Way
          icon={Plus}
          needs="spawn agents"
          title="Start an agent"
          text="Run an agent CLI, or any program, in a directory of yours."
        >
          <Button variant="primary" onClick={() => open({ kind: "new-agent" })}>
            New agent
          </Button>
        </Way>
        <Way
          icon={Import}
          needs="adopt agents"
          title="Adopt one that runs"
          text="Take over a session that you started yourself, without disturbing it."
        >
          <Button onClick={() => open({ kind: "adopt" })}>Find sessions</Button>
        </Way>
        <Way
          icon={FlaskConical}
          needs="start the demo"
          title="Look around first"
          text="A dozen real, harmless processes to practise on. They need no API key, and end with the server."
        >
          <Button busy={demo.isPending} onClick={() => demo.mutate()}>
            Try the demo fleet
          </Button>
        </Way>
      </div>
      <ErrorNotice error={demo.error} />
      <IfAllowed to="spawn free-form commands">
        <div className="mx-auto max-w-sm space-y-2 text-center text-faint text-xs">
          <p>Or from a terminal, in your project:</p>
          <CopyCommand command="curfew spawn fix-auth -- claude" />
        </div>
      </IfAllowed>
    </div>
  );
}
