import type { ReactNode } from "react";
import { Button } from "../ui/button";
import { Dialog, DialogBody, DialogFooter } from "../ui/dialog";
import { Key } from "../ui/fields";
import { useDialogs } from "./dialogs";

const SHORTCUTS: [keys: string[], meaning: string][] = [
  [["/"], "Search"],
  [["j", "k"], "Move down or up the fleet"],
  [["x"], "Select the row"],
  [["Enter"], "Open the agent"],
  [["Esc"], "Clear the selection, or close a dialog"],
  [["⌘K", "Ctrl K"], "Go to an agent, or act on one"],
  [["?"], "Show these keys"],
];

export function KeysHelp(): ReactNode {
  const { close } = useDialogs();
  return (
    <Dialog title="Keys" description="No key stops anything without its dialog." onClose={close}>
      <DialogBody>
        <ul className="divide-y">
          {SHORTCUTS.map(([keys, meaning]) => (
            <li key={meaning} className="flex items-center gap-1 py-2">
              <span className="mr-auto">{meaning}</span>
              {keys.map((key) => (
                <Key key={key}>{key}</Key>
              ))}
            </li>
          ))}
        </ul>
      </DialogBody>
      <DialogFooter>
        <Button data-autofocus onClick={close}>
          Close
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
