import type { ReactNode } from "react";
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
  const shown = mutation.isSuccess && result?.(mutation.data);
  if (shown) {
    return (
      <Dialog key="result" title={title} onClose={onClose}>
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
    <Dialog title={title} description={description} onClose={onClose}>
      <DialogForm
        onSubmit={() =>
          mutation.mutate(input, {
            onSuccess: (data) => result?.(data) || (props.onDone ? props.onDone(data) : onClose()),
          })
        }
      >
        <DialogBody>
          {children}
          <ErrorNotice error={mutation.error} />
        </DialogBody>
        <DialogFooter>
          <Button data-autofocus onClick={onClose}>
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
