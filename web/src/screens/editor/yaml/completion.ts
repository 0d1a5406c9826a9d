import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { stringify } from "yaml";

import { queries } from "@/api/queries";

import { type Scope, sourceOf } from "../forms/names";
import type { Shape } from "../forms/shape";
import { caretAt } from "./caret";

/** The shapes that a value may have, with lists taken as their entries. */
function forms(shape: Shape): Shape[] {
  if (shape.type === "list") return forms(shape.item);
  return shape.type === "either" ? shape.forms.flatMap(forms) : [shape];
}

function follow(root: Shape, keys: string[]): { shapes: Shape[]; place: string } {
  let [shapes, place] = [forms(root), ""];
  for (const key of keys) {
    const record = shapes.find((shape) => shape.type === "record");
    place = record ? `${record.name}.${key}` : "";
    const next = record?.members.get(key)?.shape ?? shapes.find((shape) => shape.type === "map")?.item;
    shapes = next ? forms(next) : [];
  }
  return { shapes, place };
}

function keysOf(shape: Shape): Completion[] {
  if (shape.type !== "record") return [];
  return [...shape.members].map(([key, { help }]) => ({
    label: key,
    apply: `${key}: `,
    info: help || undefined,
  }));
}

function wordsOf(shape: Shape): Completion[] {
  if (shape.type === "choice") return shape.options.map(({ value, help }) => ({ label: value, info: help }));
  const words =
    shape.type === "flag" ? ["true", "false"] : shape.type === "duration" ? ["30s", "5m", "1h"] : [];
  return words.map((label) => ({ label }));
}

async function namesAt(place: string, scope: Scope): Promise<Completion[]> {
  const found = sourceOf(place)?.(scope) ?? [];
  const names = Array.isArray(found) ? found : await queries.fetchQuery(found).catch(() => []);
  const quoted = (name: string) =>
    /[,[\]{}]/.test(name) ? JSON.stringify(name) : stringify(name, { lineWidth: 0 }).trim();
  return names.map((name) => ({ label: name, apply: quoted(name) }));
}

export async function complete(
  context: CompletionContext,
  root: Shape,
  scope: Scope,
): Promise<CompletionResult | null> {
  const { state, pos, explicit } = context;
  const caret = caretAt(state.doc, pos);
  if (!caret || (!caret.word && !explicit)) return null;
  const { shapes, place } = follow(root, caret.keys);
  // After a dash there may be a plain entry as well as a key.
  const isEntry = /^\s*- [^:]*$/.test(state.doc.lineAt(pos).text);
  const hasText = shapes.some((shape) => shape.type === "text");
  const values =
    !caret.isAtKey || isEntry
      ? [...shapes.flatMap(wordsOf), ...(hasText ? await namesAt(place, scope) : [])]
      : [];
  return {
    from: pos - caret.word.length,
    options: [...(caret.isAtKey ? shapes.flatMap(keysOf) : []), ...values],
  };
}
