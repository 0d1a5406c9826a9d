export type Json = null | boolean | number | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json;
}

export type Path = (string | number)[];

export interface Mistake {
  /** Keys and indexes, from what the form shows down to the value. */
  path: Path;
  message: string;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function asObject(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

/** A list of one entry may be written without its brackets. */
export function asList(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

export function textOf(value: Json | undefined): string {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

/** Keeps the other keys and their order. With no value, the key goes. */
export function withKey(object: JsonObject, key: string, value: Json | undefined): JsonObject {
  return value === undefined ? without(object, [key]) : { ...object, [key]: value };
}

export function without(object: JsonObject, keys: string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** The mistakes within one key or index, with their paths from there. */
export function below(mistakes: Mistake[], step: string | number): Mistake[] {
  return mistakes
    .filter(({ path }) => path.length > 0 && String(path[0]) === String(step))
    .map(({ path, message }) => ({ path: path.slice(1), message }));
}

/** The mistakes that are within none of these keys or indexes. */
export function outside(mistakes: Mistake[], steps: (string | number)[]): Mistake[] {
  const known = new Set(steps.map(String));
  return mistakes.filter(({ path }) => path.length === 0 || !known.has(String(path[0])));
}

export function isEmpty(value: Json | undefined): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length === 0 : (value ?? "") === "";
}

export function unlessEmpty(value: Json | undefined): Json | undefined {
  return isEmpty(value) ? undefined : value;
}
