import { isMap, isScalar, parseDocument } from "yaml";

import type { Schemas } from "@/api/client";

export type NameMap = Schemas["ImportReport"]["unnamed"];

export const LIMIT_BYTES = 512 * 2 ** 20;

/** The server knows the other encodings that exports come in, so a file that is not UTF-8 goes as it is. */
export async function importFile(file: File): Promise<Schemas["ImportFile"]> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return { name: file.name, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    return { name: file.name, base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
  }
}

/** Null if it is not sections of `key: name`. Numbers stay text, since a code may be too long for a float. */
export function readMap(text: string): NameMap | null {
  const document = parseDocument(text, { schema: "failsafe" });
  if (document.errors.length) return null;
  if (!document.contents) return {};
  if (!isMap(document.contents)) return null;
  const map: NameMap = {};
  for (const { key, value } of document.contents.items) {
    if (isScalar(value) && !value.value) continue;
    if (!isMap(value) || !value.items.every((line) => isScalar(line.value))) return null;
    map[String(key)] = Object.fromEntries(value.items.map((line) => [String(line.key), String(line.value)]));
  }
  return map;
}

/** The map with the stand-ins added, for their names to be written in. */
export function withStandIns(text: string, unnamed: NameMap): string {
  const document = parseDocument(text, { schema: "failsafe" });
  for (const [section, lines] of Object.entries(unnamed)) {
    if (!isMap(document.get(section))) document.set(section, document.createNode({}));
    for (const [key, name] of Object.entries(lines))
      if (!document.hasIn([section, key])) document.setIn([section, key], name);
  }
  return document.toString({ collectionStyle: "block" });
}
