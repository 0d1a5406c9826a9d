import { Code } from "@mantine/core";

/** A sentence of the server's, which puts names between backticks. */
export function Sentence({ children }: { children: string }) {
  return children
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? <Code key={index}>{part}</Code> : part));
}
