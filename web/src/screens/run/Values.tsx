import { Stack, Title } from "@mantine/core";
import { Fragment, type ReactNode } from "react";

import classes from "./Run.module.css";

export function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <Stack component="section" aria-label={title} gap={6} miw={0}>
      <Title order={3}>{title}</Title>
      {children}
    </Stack>
  );
}

/** Names with their values, of which any may be very long. */
export function Values({ values }: { values: Record<string, string> }) {
  return (
    <dl className={classes.values}>
      {Object.entries(values).map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
