import { Input } from "@mantine/core";
import { Sentence } from "@/ui/Sentence";

import type { Mistake } from "./json";

export function Mistakes({ mistakes }: { mistakes: Mistake[] }) {
  return [...new Set(mistakes.map(({ message }) => message))].map((message) => (
    <Input.Error key={message} role="alert" style={{ overflowWrap: "anywhere" }}>
      <Sentence>{message}</Sentence>
    </Input.Error>
  ));
}
