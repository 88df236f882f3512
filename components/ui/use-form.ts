import { useState } from "react";

export interface Form<Values> {
  values: Values;
  set(changes: Partial<Values>): void;
  /** The props that tie a field to one value. */
  bind<Key extends keyof Values>(key: Key): { value: Values[Key]; onChange(value: Values[Key]): void };
}

export function useForm<Values extends object>(initial: Values): Form<Values> {
  const [values, setValues] = useState(initial);
  const set = (changes: Partial<Values>): void => setValues((current) => ({ ...current, ...changes }));
  return {
    values,
    set,
    bind: (key) => ({
      value: values[key],
      onChange: (value) => setValues((current) => ({ ...current, [key]: value })),
    }),
  };
}
