import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import type { AgentView } from "@/lib/model/shapes/agents";
import { IfAllowed } from "../data/me";
import { useActions } from "../data/session";
import { ActionDialog } from "../ui/action-dialog";
import { TextField } from "../ui/fields";
import { Opener } from "../ui/opener";
import { Name } from "../ui/text";
import { useForm } from "../ui/use-form";

interface DialogProps {
  agent: AgentView;
  onClose(): void;
}

function RenameDialog({ agent, onClose }: DialogProps): ReactNode {
  const { values, bind } = useForm({ name: agent.name });
  return (
    <ActionDialog
      title={
        <>
          Rename <Name>{agent.name}</Name>
        </>
      }
      description="History finds it under both names. Its window and its session keep theirs."
      action={useActions().rename}
      input={{ id: agent.id, name: values.name.trim() }}
      submit="Rename"
      onClose={onClose}
    >
      <TextField data-autofocus mono required label="Name" {...bind("name")} />
    </ActionDialog>
  );
}

export function RenameButton({ agent }: { agent: AgentView }): ReactNode {
  return (
    <IfAllowed to="rename agents">
      <Opener
        size="small"
        variant="ghost"
        aria-label="Rename"
        title="Rename"
        dialog={(onClose) => <RenameDialog agent={agent} onClose={onClose} />}
      >
        <Pencil />
      </Opener>
    </IfAllowed>
  );
}

function DismissDialog({ agent, onClose }: DialogProps): ReactNode {
  return (
    <ActionDialog
      title={
        <>
          Take <Name>{agent.name}</Name> off the fleet?
        </>
      }
      description={
        agent.interrupted
          ? "Its files and its conversation stay, and it can still be woken from this page."
          : "It goes on running, unwatched, and does not join again by itself. No policy reaches it. You can adopt it again."
      }
      action={useActions().dismiss}
      input={{ targets: [`id:${agent.id}`] }}
      submit="Take it off"
      onClose={onClose}
    />
  );
}

export function DismissButton({ agent }: { agent: AgentView }): ReactNode {
  if (!agent.interrupted && !(agent.adopted && agent.phase === "running")) return null;
  return (
    <IfAllowed to="dismiss agents">
      <Opener className="self-start" dialog={(onClose) => <DismissDialog agent={agent} onClose={onClose} />}>
        Take off the fleet…
      </Opener>
    </IfAllowed>
  );
}
