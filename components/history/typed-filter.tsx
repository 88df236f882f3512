import clsx from "clsx";
import { type ReactNode, useState } from "react";
import { CONTROL_CLASS } from "../ui/fields";

interface TypedFilterProps {
  label: string;
  placeholder: string;
  value: string | null;
  isWrong?: boolean;
  onChange(value: string | null): void;
}

/** It takes effect on Enter or on leaving it, so that a half-typed date is not refused. */
export function TypedFilter({ label, placeholder, value, isWrong, onChange }: TypedFilterProps): ReactNode {
  const [draft, setDraft] = useState<string | null>(null);
  function commit(): void {
    if (draft !== null) onChange(draft.trim() || null);
    setDraft(null);
  }
  return (
    <label className="flex items-center gap-1.5 text-faint">
      {label}
      <input
        value={draft ?? value ?? ""}
        placeholder={placeholder}
        maxLength={100}
        spellCheck={false}
        aria-invalid={isWrong}
        onChange={(event) => setDraft(event.target.value)}
        onBlur={commit}
        onKeyDown={(event) => event.key === "Enter" && commit()}
        className={clsx(
          CONTROL_CLASS,
          "field-sizing-content min-w-26 text-ink",
          isWrong ? "border-danger!" : value && "border-accent/60!",
        )}
      />
    </label>
  );
}
