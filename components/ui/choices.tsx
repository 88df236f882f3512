import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Choice, CONTROL_CLASS, Field } from "./fields";

export interface Option<Value> {
  value: Value;
  name: string;
}

interface SelectFieldProps<Value extends string> {
  label: string;
  hint?: ReactNode;
  value: Value;
  options: Option<Value>[];
  onChange(value: Value): void;
}

export function SelectField<Value extends string>({
  label,
  hint,
  value,
  options,
  onChange,
}: SelectFieldProps<Value>): ReactNode {
  const id = useId();
  return (
    <Field id={id} label={label} hint={hint}>
      <div className="relative">
        <select
          id={id}
          value={value}
          onChange={(event) => onChange(event.target.value as Value)}
          className={clsx(CONTROL_CLASS, "w-full appearance-none truncate pr-7")}
        >
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.name}
            </option>
          ))}
        </select>
        <ChevronDown className="pointer-events-none absolute top-2.25 right-2 size-3.5 text-faint" />
      </div>
    </Field>
  );
}

interface CheckListProps<Value extends string> {
  label: string;
  hint?: ReactNode;
  values: Value[];
  options: Option<Value>[];
  onChange(values: Value[]): void;
}

export function CheckList<Value extends string>({
  label,
  hint,
  values,
  options,
  onChange,
}: CheckListProps<Value>): ReactNode {
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1.5 font-medium">{label}</legend>
      <div className="flex flex-wrap gap-x-5 gap-y-2">
        {options.map(({ value, name }) => (
          <Choice
            key={value}
            checked={values.includes(value)}
            onChange={(isOn) =>
              onChange(isOn ? [...values, value] : values.filter((other) => other !== value))
            }
          >
            <bdi className="wrap-anywhere font-normal">{name}</bdi>
          </Choice>
        ))}
      </div>
      {hint && <p className="mt-1.5 text-faint text-xs">{hint}</p>}
    </fieldset>
  );
}
