import { type ReactNode, useRef } from "react";
import type { Action } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "./button";
import { Dialog, DialogBody, DialogFooter, DialogForm } from "./dialog";
import { ErrorNotice } from "./notice";

interface ActionDialogProps<Input, Data> {
  title: ReactNode;
  description?: ReactNode;
  action: Action<Input, Data>;
  input: NoInfer<Input>;
  submit: string;
  danger?: boolean;
  disabled?: boolean;
  onClose(): void;
  /** What to show afterwards, such as a secret that is shown once. With nothing to show, the dialog closes. */
  result?(data: Data): ReactNode;
  /** In place of closing. */
  onDone?(data: Data): void;
  children?: ReactNode;
}

/** A form or a confirmation around one server action. An error shows inside it, and loses nothing that was typed. */
export function ActionDialog<Input, Data>(props: ActionDialogProps<Input, Data>): ReactNode {
  const { title, description, action, input, submit, danger, disabled, onClose, result, children } = props;
  const mutation = useAction(action);
  // Not state, which would come too late for a click in the same frame.
  const isSaving = useRef(false);

  function save(): void {
    if (isSaving.current) return;
    isSaving.current = true;
    mutation.mutate(input, {
      onSuccess: (data) => result?.(data) || (props.onDone ? props.onDone(data) : onClose()),
      onSettled: () => {
        isSaving.current = false;
      },
    });
  }

  /** What has been sent cannot be called back, and closing would hide its error or its secret. */
  function cancel(): void {
    if (!isSaving.current) onClose();
  }

  const shown = mutation.isSuccess && result?.(mutation.data);
  if (shown) {
    return (
      <Dialog sticky key="result" title={title} onClose={onClose}>
        <DialogBody>{shown}</DialogBody>
        <DialogFooter>
          <Button data-autofocus onClick={onClose}>
            Done
          </Button>
        </DialogFooter>
      </Dialog>
    );
  }
  return (
    <Dialog title={title} description={description} onClose={cancel}>
      <DialogForm onSubmit={save}>
        <DialogBody>
          {children}
          <ErrorNotice error={mutation.error} />
        </DialogBody>
        <DialogFooter note={mutation.isPending && "Sent. It can no longer be cancelled."}>
          {/* Not `disabled`, which would drop the focus. */}
          <Button
            data-autofocus
            aria-disabled={mutation.isPending}
            className="aria-disabled:opacity-45"
            onClick={cancel}
          >
            Cancel
          </Button>
          <Button
            type="submit"
            variant={danger ? "danger" : "primary"}
            disabled={disabled}
            busy={mutation.isPending}
          >
            {submit}
          </Button>
        </DialogFooter>
      </DialogForm>
    </Dialog>
  );
}
