import { type ReactNode, useEffect, useMemo, useState } from "react";
import { AdoptDialog } from "../fleet/adopt-dialog";
import { NewAgentDialog } from "../fleet/new-agent-dialog";
import { QuestionDialog } from "../question/question-dialog";
import { BudgetDialog } from "../spend/budget-dialog";
import { Dialog } from "../ui/dialog";
import { useKeys } from "../ui/use-keys";
import { BatchProgress } from "../verbs/batch-progress";
import { ForceKillDialog } from "../verbs/force-kill-dialog";
import { HibernateDialog } from "../verbs/hibernate-dialog";
import { InterruptDialog } from "../verbs/interrupt-dialog";
import { KillDialog } from "../verbs/kill-dialog";
import { PauseAllDialog, UnpauseAllDialog } from "../verbs/pause-all-dialogs";
import { PauseDialog } from "../verbs/pause-dialog";
import { StopAllDialog } from "../verbs/stop-all-dialog";
import { UnpauseDialog, WakeDialog } from "../verbs/wake-dialogs";
import { type Dialogs, DialogsContext, type OpenDialog, useDialogs } from "./dialogs";
import { KeysHelp } from "./keys-help";
import { Palette } from "./palette";

const VERB_DIALOGS = {
  kill: KillDialog,
  "force-kill": ForceKillDialog,
  hibernate: HibernateDialog,
  pause: PauseDialog,
  wake: WakeDialog,
  unpause: UnpauseDialog,
  interrupt: InterruptDialog,
};

const OTHER_DIALOGS = {
  "new-agent": NewAgentDialog,
  adopt: AdoptDialog,
  palette: Palette,
  help: KeysHelp,
  "stop-all": StopAllDialog,
  "pause-all": PauseAllDialog,
  "unpause-all": UnpauseAllDialog,
};

function Current({ dialog }: { dialog: OpenDialog }): ReactNode {
  const { close } = useDialogs();
  if (dialog.kind === "progress")
    return (
      <Dialog title={dialog.title} onClose={close}>
        <BatchProgress batch={dialog.batch} />
      </Dialog>
    );
  if (dialog.kind === "budget") return <BudgetDialog agentId={dialog.agentId} frozenId={dialog.frozenId} />;
  if (dialog.kind === "question") return <QuestionDialog agentId={dialog.agentId} />;
  if (dialog.kind !== "verb") {
    const Other = OTHER_DIALOGS[dialog.kind];
    return <Other />;
  }
  const VerbDialog = VERB_DIALOGS[dialog.verb];
  return (
    <VerbDialog
      key={dialog.targets.map(({ id }) => id).join()}
      targets={dialog.targets}
      issue={dialog.issue}
    />
  );
}

/** Shows one dialog at a time, above whichever page is open. */
export function DialogHost({ children }: { children: ReactNode }): ReactNode {
  const [dialog, setDialog] = useState<OpenDialog | null>(null);
  const dialogs = useMemo<Dialogs>(
    () => ({
      open: setDialog,
      openVerb: (verb, targets) =>
        setDialog({ kind: "verb", verb, targets: targets.map(({ id, name }) => ({ id, name })) }),
      close: () => setDialog(null),
    }),
    [],
  );

  useKeys({
    "?": () => setDialog({ kind: "help" }),
    "/": () => document.querySelector<HTMLElement>("main input[type=search]")?.focus(),
  });
  useEffect(() => {
    function togglePalette(event: KeyboardEvent): void {
      if (event.defaultPrevented || event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      setDialog((current) => (current?.kind === "palette" ? null : (current ?? { kind: "palette" })));
    }
    window.addEventListener("keydown", togglePalette);
    return () => window.removeEventListener("keydown", togglePalette);
  }, []);

  return (
    <DialogsContext value={dialogs}>
      {children}
      {dialog && <Current dialog={dialog} />}
    </DialogsContext>
  );
}
