import { createContext } from "react";

import type { Json, JsonObject, Mistake } from "./json";
import type { Shape } from "./shape";

export const FormContext = createContext({ readOnly: false, taskNames: [] as string[] });

export interface FieldProps<S extends Shape = Shape> {
  shape: S;
  /** `Record.key`, by which hints and labels are found. The entries of a list have the list's. */
  place: string;
  label: string;
  id?: string;
  value: Json | undefined;
  /** What applies while there is no value. */
  usual?: string;
  siblings?: JsonObject;
  mistakes: Mistake[];
  /** With nothing, the field has been emptied. */
  onChange: (value: Json | undefined) => void;
}

/** How long after the last key the server is asked about what was typed. */
export const TYPING_PAUSE_MS = 250;
