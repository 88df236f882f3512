import clsx from "clsx";
import { ChevronDown, Search } from "lucide-react";
import { type ComponentProps, type MouseEvent, type ReactNode, useId } from "react";

export const CONTROL_CLASS =
  "h-8 rounded-md border border-line-strong bg-surface px-2.5 placeholder:text-faint focus-visible:-outline-offset-1 disabled:opacity-50";

/** A label above the control that has this `id`, and a hint below it. */
export function Field({
  id,
  label,
  hint,
  children,
}: {
  id: string;
  label: ReactNode;
  hint?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="min-w-0">
      <label htmlFor={id} className="wrap-anywhere mb-1.5 block font-medium">
        {label}
      </label>
      {children}
      {hint && (
        <p id={`${id}-hint`} className="mt-1.5 text-faint text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

interface TextFieldProps extends Omit<ComponentProps<"input">, "onChange"> {
  label: ReactNode;
  hint?: ReactNode;
  mono?: boolean;
  onChange?(value: string): void;
}

export function TextField({ label, hint, mono, onChange, ...props }: TextFieldProps): ReactNode {
  const id = useId();
  return (
    <Field id={id} label={label} hint={hint}>
      <input
        id={id}
        autoComplete="off"
        autoCapitalize={mono ? "none" : undefined}
        spellCheck={!mono}
        aria-describedby={hint ? `${id}-hint` : undefined}
        className={clsx(CONTROL_CLASS, "w-full", mono && "font-mono")}
        onChange={(event) => onChange?.(event.target.value)}
        {...props}
      />
    </Field>
  );
}

interface TextAreaProps extends Omit<ComponentProps<"textarea">, "onChange"> {
  label: ReactNode;
  hint: ReactNode;
  mono?: boolean;
  onChange(value: string): void;
}

export function TextArea({ label, hint, mono, onChange, ...props }: TextAreaProps): ReactNode {
  const id = useId();
  return (
    <Field id={id} label={label} hint={hint}>
      <textarea
        id={id}
        rows={2}
        spellCheck={!mono}
        aria-describedby={`${id}-hint`}
        className={clsx(CONTROL_CLASS, "block h-auto! w-full py-1.5", mono && "font-mono")}
        onChange={(event) => onChange(event.target.value)}
        {...props}
      />
    </Field>
  );
}

interface ChoiceProps {
  type?: "checkbox" | "radio";
  name?: string;
  checked: boolean;
  disabled?: boolean;
  /** A double click then counts as one, or it would save a change and undo it. */
  savesAtOnce?: boolean;
  onChange(checked: boolean): void;
  hint?: ReactNode;
  children: ReactNode;
}

export function Choice({
  type = "checkbox",
  savesAtOnce,
  onChange,
  hint,
  children,
  ...props
}: ChoiceProps): ReactNode {
  function ignoreSecondClick(event: MouseEvent): void {
    if (savesAtOnce && event.detail > 1) event.preventDefault();
  }
  return (
    <label
      onClickCapture={ignoreSecondClick}
      className={clsx("flex gap-2.5", props.disabled ? "text-faint" : "cursor-pointer")}
    >
      <input
        type={type}
        className="mt-0.5"
        onChange={({ target, nativeEvent }) => nativeEvent.defaultPrevented || onChange(target.checked)}
        {...props}
      />
      <span className="min-w-0">
        <span className="font-medium">{children}</span>
        {hint && <span className="mt-0.5 block text-muted text-xs">{hint}</span>}
      </span>
    </label>
  );
}

interface FilterSelectProps<Value extends string> {
  label: string;
  /** The label of the empty choice. */
  any: string;
  value: Value | null;
  options: readonly Value[];
  nameOf?(value: Value): string;
  onChange(value: Value | null): void;
}

export function FilterSelect<Value extends string>({
  label,
  any,
  value,
  options,
  nameOf,
  onChange,
}: FilterSelectProps<Value>): ReactNode {
  // A value from the address bar is shown even when nothing has it now.
  const choices = value && !options.includes(value) ? [...options, value] : options;
  return (
    <span className="relative">
      <select
        aria-label={label}
        value={value ?? ""}
        onChange={(event) => onChange((event.target.value as Value) || null)}
        className={clsx(
          CONTROL_CLASS,
          "field-sizing-content max-w-44 appearance-none truncate pr-7",
          value ? "border-accent/60" : "text-muted",
        )}
      >
        <option value="">{any}</option>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {nameOf?.(choice) ?? choice}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute top-2.25 right-2 size-3.5 text-faint" />
    </span>
  );
}

interface SearchFieldProps {
  label: string;
  value: string;
  onChange(value: string): void;
}

/** The `/` key puts the focus here. */
export function SearchField({ label, value, onChange }: SearchFieldProps): ReactNode {
  return (
    <span className="relative w-full sm:w-60">
      <Search className="pointer-events-none absolute top-2.25 left-2.5 size-3.5 text-faint" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        maxLength={200}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={(event) => event.key === "Escape" && event.currentTarget.blur()}
        className={clsx(CONTROL_CLASS, "w-full pl-8")}
      />
      {value === "" && (
        <span className="pointer-events-none absolute top-1.5 right-2 max-sm:hidden">
          <Key>/</Key>
        </span>
      )}
    </span>
  );
}

export function Key({ children }: { children: ReactNode }): ReactNode {
  return (
    <kbd className="inline-flex h-4.5 min-w-4.5 items-center justify-center rounded border border-line-strong px-1 font-sans text-[11px] text-faint">
      {children}
    </kbd>
  );
}
