import { type ChangeEvent, useState } from "react";

type KeyOf<T, Value> = { [Key in keyof T]: T[Key] extends Value ? Key : never }[keyof T];

export type Form<T> = ReturnType<typeof useForm<T>>;

/** Holds a form's values. Its functions give the props that tie one of them to a control. */
export function useForm<T>(initial: T) {
  const [first] = useState(initial);
  const [values, setValues] = useState(initial);
  const set = (key: keyof T, value: unknown) => setValues((old) => ({ ...old, [key]: value }));
  return {
    values,
    isChanged: values !== first,
    text: (key: KeyOf<T, string>) => ({
      value: values[key] as string,
      onChange: (event: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) => set(key, event.target.value),
    }),
    check: (key: KeyOf<T, boolean>) => ({
      checked: values[key] as boolean,
      onChange: (event: ChangeEvent<HTMLInputElement>) => set(key, event.target.checked),
    }),
    value: <Key extends keyof T>(key: Key) => ({
      value: values[key],
      onChange: (value: unknown) => set(key, value),
    }),
  };
}

/** Props for a control that shows a problem, and keeps its form from being sent while there is one. */
export function refusing(problem: string | false) {
  return {
    error: problem || undefined,
    ref: (control: HTMLInputElement | HTMLTextAreaElement | null) =>
      control?.setCustomValidity(problem || ""),
  };
}

export function options<Value extends string>(values: readonly Value[], labels: Record<Value, string>) {
  return values.map((value) => ({ value, label: labels[value] }));
}
