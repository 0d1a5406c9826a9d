import { use } from "react";

import { type FieldProps, FormContext } from "./fieldProps";

/** What every control of a form is given. */
export function useInput({ id, label, mistakes }: Pick<FieldProps, "id" | "label" | "mistakes">) {
  const { readOnly } = use(FormContext);
  return {
    id,
    readOnly,
    "aria-label": label,
    error: mistakes.length > 0,
    spellCheck: false,
    autoComplete: "off",
  };
}
