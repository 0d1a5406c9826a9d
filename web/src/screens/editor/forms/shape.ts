// Reads the JSON Schema of a workflow into the few shapes that forms and completion tell apart.

import { useQuery } from "@tanstack/react-query";

import { send } from "@/api/client";

import { isObject, type Json } from "./json";

export interface Option {
  value: string;
  help?: string;
}

export interface Member {
  shape: Shape;
  help: string;
  isRequired: boolean;
}

export interface RecordShape {
  type: "record";
  name: string;
  members: Map<string, Member>;
}

export type Shape =
  | { type: "text" | "duration" | "flag" | "any" }
  | { type: "number"; isWhole: boolean; min?: number; max?: number }
  | { type: "choice"; options: Option[] }
  | { type: "list"; item: Shape }
  | { type: "map"; item: Shape }
  | { type: "either"; forms: Shape[] }
  | RecordShape;

export type ShapeOf<Type> = Extract<Shape, { type: Type }>;

interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  minimum?: number;
  maximum?: number;
  const?: string;
  enum?: string[];
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
  items?: Schema | true;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

export interface Shapes {
  workflow: RecordShape;
  task: RecordShape;
  edge: RecordShape;
  schedule: RecordShape;
  /** The keys of a task that say what it does. */
  kinds: string[];
}

function optionsOf(schema: Schema): Option[] {
  const values = schema.enum ?? (schema.const ? [schema.const] : []);
  return schema.oneOf?.flatMap(optionsOf) ?? values.map((value) => ({ value, help: schema.description }));
}

function readShapes(schemas: Record<string, Schema>): Shapes {
  // Entered before their members are read, since some hold themselves.
  const records = new Map<string, RecordShape>();

  function record(name: string, schema = schemas[name]): RecordShape {
    const known = records.get(name);
    if (known) return known;
    const shape: RecordShape = {
      type: "record",
      name: name.replace(/^Workflow(?=.)/, ""),
      members: new Map(),
    };
    records.set(name, shape);
    for (const [key, member] of Object.entries(schema?.properties ?? {}))
      shape.members.set(key, {
        shape: read(member, `${name}.${key}`),
        help: (member.description ?? "").replaceAll("\n", " "),
        isRequired: schema?.required?.includes(key) ?? false,
      });
    return shape;
  }

  function read(schema: Schema | true | undefined, name: string): Shape {
    if (!schema || schema === true) return { type: "any" };
    const target = schema.$ref?.split("/").at(-1);
    if (target) return read(schemas[target], target);
    if (schema.properties) return record(name, schema);
    if (schema.items) return { type: "list", item: read(schema.items, name) };
    if (schema.additionalProperties) return { type: "map", item: read(schema.additionalProperties, name) };
    if (schema.anyOf) {
      const forms = schema.anyOf.filter(({ type }) => type !== "null").map((form) => read(form, name));
      return forms.length === 1 && forms[0] ? forms[0] : { type: "either", forms };
    }
    const [options, types] = [optionsOf(schema), [schema.type].flat()];
    if (options.length) return { type: "choice", options };
    if (schema.format === "iruka-duration") return { type: "duration" };
    if (types.includes("string")) return { type: "text" };
    if (types.includes("boolean")) return { type: "flag" };
    if (!types.includes("integer") && !types.includes("number")) return { type: "any" };
    return { type: "number", isWhole: types.includes("integer"), min: schema.minimum, max: schema.maximum };
  }

  return {
    workflow: record("Workflow"),
    task: record("WorkflowTask"),
    edge: record("WorkflowGuardedEdge"),
    schedule: record("WorkflowSchedule"),
    kinds: schemas.WorkflowTask?.allOf?.[0]?.oneOf?.flatMap(({ required }) => required ?? []) ?? [],
  };
}

export function useShapes() {
  return useQuery({
    queryKey: ["shapes"],
    staleTime: "static",
    gcTime: Infinity,
    async queryFn() {
      const response = await send("/api/v1/openapi.json");
      const document = (await response.json()) as { components: { schemas: Record<string, Schema> } };
      return readShapes(document.components.schemas);
    },
  });
}

/** What stands where a value has been emptied but its place must stay. */
export function blank(shape: Shape): Json {
  if (shape.type === "either") return shape.forms[0] ? blank(shape.forms[0]) : "";
  if (shape.type === "list") return [];
  return shape.type === "record" || shape.type === "map" ? {} : "";
}

export function fits(shape: Shape, value: Json | undefined): boolean {
  if (shape.type === "list") return Array.isArray(value);
  if (shape.type === "record" || shape.type === "map") return isObject(value);
  return typeof value !== "object";
}
