import { useRef, useState } from "react";

import { type Json, textOf, unlessEmpty } from "./json";

const signature = (value: Json | undefined) => textOf(unlessEmpty(value));

/**
 * Which of several ways of writing a value is shown. A half-filled value does not tell, so a choice holds until
 * the value changes from elsewhere, as by an undo. Going back to an earlier choice brings back what it held.
 */
export function useAlternative<Choice, Value extends Json | undefined>(
  value: Value,
  detected: Choice,
  onChange: (value: Value) => void,
) {
  const [held, hold] = useState<{ choice: Choice; signature: string }>();
  const left = useRef(new Map<Choice, Value>());
  const choice = held?.signature === signature(value) ? held.choice : detected;
  function set(choice: Choice, next: Value) {
    hold({ choice, signature: signature(next) });
    onChange(next);
  }
  return {
    choice,
    change: (next: Value) => set(choice, next),
    /** `begin` makes the value from what this choice held before, if anything. */
    choose(next: Choice, begin: (earlier: Value | undefined) => Value) {
      left.current.set(choice, value);
      set(next, begin(left.current.get(next)));
    },
  };
}
