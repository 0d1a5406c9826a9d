import classes from "./Sentence.module.css";

/** A sentence of the server's, which puts names between backticks. */
export function Sentence({ children }: { children: string }) {
  return children.split(/`([^`]+)`/).map((part, index) =>
    index % 2 ? (
      <code key={index} className={classes.name}>
        {part}
      </code>
    ) : (
      part
    ),
  );
}
