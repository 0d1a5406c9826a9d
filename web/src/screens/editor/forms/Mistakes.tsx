import { Input } from "@mantine/core";

import type { Mistake } from "./json";
import { Prose } from "./Prose";

export function Mistakes({ mistakes }: { mistakes: Mistake[] }) {
  return [...new Set(mistakes.map(({ message }) => message))].map((message) => (
    <Input.Error key={message} role="alert" style={{ overflowWrap: "anywhere" }}>
      <Prose text={message} />
    </Input.Error>
  ));
}
