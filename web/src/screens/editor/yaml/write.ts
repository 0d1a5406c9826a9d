import { Document, isScalar, visit } from "yaml";

import type { JsonObject } from "../forms/json";

const SHORT_TEXT = 30;
const SHORT_LIST = 6;

const isShort = (node: unknown) =>
  isScalar(node) && /^.*$/.test(String(node.value)) && String(node.value).length <= SHORT_TEXT;

/** Only writes. Reading is left to the server, whose rules differ from this library's. */
export function writeYaml(workflow: JsonObject): string {
  const document = new Document(workflow, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      // Bare, it would be a merge key.
      if (scalar.value === "<<") scalar.type = "QUOTE_DOUBLE";
    },
    Seq(_, list) {
      list.flow = list.items.length <= SHORT_LIST && list.items.every(isShort);
    },
    Map(_, map) {
      map.flow =
        map.items.length === 2 &&
        map.has("x") &&
        map.has("y") &&
        map.items.every(({ value }) => isShort(value));
    },
  });
  return document.toString({ lineWidth: 0, blockQuote: "literal", flowCollectionPadding: false });
}
