import clsx from "clsx";
import { Dialog as Primitive } from "radix-ui";
import { type MouseEvent, type ReactNode, useRef, useState } from "react";

interface DialogProps {
  title: ReactNode;
  description?: ReactNode;
  /** Hides the title, except from screen readers. */
  bare?: boolean;
  /** A click beside it does not close it, for what cannot be shown again. */
  sticky?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is mounted. Focus starts on the element marked `data-autofocus`. */
export function Dialog({ title, description, bare, sticky, onClose, children }: DialogProps): ReactNode {
  const [opener] = useState(() => document.activeElement);

  const isMouse = useRef(false);

  /** Radix closes on `pointerdown`, which does not tell the second half of a double click from a click. */
  function closeOnClickBeside({ target, currentTarget, button, detail }: MouseEvent): void {
    if (isMouse.current && !sticky && target === currentTarget && button === 0 && detail <= 1) onClose();
  }

  function focusFirst(event: Event): void {
    const first = (event.target as HTMLElement).querySelector<HTMLElement>("[data-autofocus]");
    if (!first) return;
    event.preventDefault();
    first.focus();
  }

  function focusOpener(event: Event): void {
    event.preventDefault();
    if (opener instanceof HTMLElement && !document.querySelector("[role=dialog]"))
      opener.focus({ preventScroll: true });
  }

  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay
          onPointerDownCapture={(event) => {
            isMouse.current = event.pointerType === "mouse";
          }}
          onMouseDown={closeOnClickBeside}
          className="fixed inset-0 z-40 flex items-end justify-center bg-scrim sm:items-start sm:px-4 sm:pt-[9vh]"
        >
          <Primitive.Content
            onOpenAutoFocus={focusFirst}
            onCloseAutoFocus={focusOpener}
            onPointerDownOutside={(event) => (sticky || isMouse.current) && event.preventDefault()}
            {...(!description && { "aria-describedby": undefined })}
            className="flex max-h-[94dvh] w-full flex-col overflow-hidden rounded-t-xl border border-line-strong bg-raised shadow-2xl outline-none motion-safe:animate-rise sm:max-h-[86vh] sm:max-w-xl sm:rounded-xl"
          >
            <div className={clsx(bare ? "sr-only" : "px-5 pt-5 pb-3")}>
              <Primitive.Title className="wrap-anywhere font-semibold text-base">{title}</Primitive.Title>
              {description && (
                <Primitive.Description className="mt-1 text-muted">{description}</Primitive.Description>
              )}
            </div>
            {children}
          </Primitive.Content>
        </Primitive.Overlay>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

export function DialogBody({ children }: { children: ReactNode }): ReactNode {
  return <div className="min-h-0 space-y-4 overflow-y-auto px-5 pt-1 pb-5">{children}</div>;
}

export function DialogFooter({ note, children }: { note?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap items-center justify-end gap-2 border-t bg-page/60 px-5 py-3">
      {note && (
        <div className="wrap-anywhere mr-auto min-w-0 text-faint text-xs max-sm:w-full sm:flex-1">{note}</div>
      )}
      {children}
    </div>
  );
}

export function DialogForm({ onSubmit, children }: { onSubmit(): void; children: ReactNode }): ReactNode {
  return (
    <form
      className="flex min-h-0 flex-col"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}
