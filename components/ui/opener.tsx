import { type ComponentProps, type ReactNode, useState } from "react";
import { Button } from "./button";

/** A button, and the dialog that it opens. */
export function Opener({
  dialog,
  ...button
}: ComponentProps<typeof Button> & { dialog(onClose: () => void): ReactNode }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setIsOpen(true)} />
      {isOpen && dialog(() => setIsOpen(false))}
    </>
  );
}
