import type { ReactNode, Ref } from "react";
import { isCharacter } from "@/lib/util/keys";
import { Button } from "../ui/button";
import { CONTROL_CLASS } from "../ui/fields";
import { ErrorNotice } from "../ui/notice";
import { namedKeyOf } from "./key-of-event";
import { useKeyQueue } from "./use-key-queue";

/** The keys that a phone's keyboard lacks. */
const KEY_CAPS = {
  Escape: "Esc",
  Tab: "Tab",
  Left: "←",
  Up: "↑",
  Down: "↓",
  Right: "→",
  BSpace: "⌫",
  Enter: "⏎",
};

const SPOKEN: Record<string, string> = { Escape: "Esc", BSpace: "Backspace" };

export function TerminalKeys({ agentId, ref }: { agentId: string; ref: Ref<HTMLInputElement> }): ReactNode {
  const { press, error } = useKeyQueue(agentId);
  function takeText(field: HTMLInputElement): void {
    press([...field.value].filter(isCharacter));
    field.value = "";
  }
  return (
    <>
      <div className="flex flex-wrap gap-2">
        <input
          ref={ref}
          aria-label="Type into the terminal"
          aria-description="Every key goes to the terminal. Control and ] leaves this field."
          placeholder="Type straight into the terminal. Ctrl+] leaves"
          autoComplete="off"
          autoCapitalize="off"
          autoCorrect="off"
          spellCheck={false}
          className={`${CONTROL_CLASS} min-w-0 flex-1 basis-72`}
          onInput={({ currentTarget, nativeEvent }) => nativeEvent.isComposing || takeText(currentTarget)}
          onCompositionEnd={({ currentTarget }) => takeText(currentTarget)}
          onKeyDown={(event) => {
            if (event.ctrlKey && event.key === "]") event.currentTarget.blur();
            const key = namedKeyOf(event);
            if (!key) return;
            event.preventDefault();
            press([key]);
          }}
        />
        <fieldset aria-label="Keys" className="flex min-w-0 gap-1 max-sm:w-full">
          {Object.entries(KEY_CAPS).map(([key, cap]) => (
            <Button
              key={key}
              repeats={key !== "Enter" && key !== "Escape"}
              aria-label={`Press ${SPOKEN[key] ?? key}`}
              className="min-w-8 px-1.5! text-xs max-sm:flex-1"
              // The field keeps the focus, so that a phone's keyboard stays open.
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => press([key])}
            >
              {cap}
            </Button>
          ))}
        </fieldset>
      </div>
      <ErrorNotice error={error} />
    </>
  );
}
