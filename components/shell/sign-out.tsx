import type { ReactNode } from "react";
import { isCurfewError } from "@/lib/util/errors";
import { goToSignIn } from "../data/go-to-sign-in";
import { useActions } from "../data/session";
import { useAction } from "../data/use-action";
import { Button } from "../ui/button";
import { Dialog, DialogBody, DialogFooter } from "../ui/dialog";
import { ErrorNotice } from "../ui/notice";

const hadEnded = (error: Error): boolean => isCurfewError(error) && error.code === "UNAUTHENTICATED";

/** `failure` is a dialog. Render it outside the menu, which closes at once. */
export function useSignOut(): { signOut(): void; failure: ReactNode } {
  const { mutate, error, reset } = useAction(useActions().signOut);
  const signOut = (): void =>
    mutate(undefined, {
      onSettled: (_, error) => {
        if (!error || hadEnded(error)) goToSignIn();
      },
    });
  const failure = error && !hadEnded(error) && (
    <Dialog title="Could not sign out" description="This browser may still be signed in." onClose={reset}>
      <DialogBody>
        <ErrorNotice error={error} />
      </DialogBody>
      <DialogFooter>
        <Button onClick={reset}>Close</Button>
        <Button variant="primary" data-autofocus onClick={signOut}>
          Try again
        </Button>
      </DialogFooter>
    </Dialog>
  );
  return { signOut, failure };
}
