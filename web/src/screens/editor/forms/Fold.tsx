import { Badge, Stack, Text, UnstyledButton } from "@mantine/core";
import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

import classes from "./forms.module.css";

interface Props {
  title: string;
  /** How many of its keys are set. */
  count: number;
  hasMistakes: boolean;
  /** A part of the form itself, and not of one value. */
  isSection?: boolean;
  opensAtFirst?: boolean;
  children: ReactNode;
}

export function Fold({ title, count, hasMistakes, isSection, opensAtFirst = false, children }: Props) {
  const [isOpen, setOpen] = useState(opensAtFirst);
  if (hasMistakes && !isOpen) setOpen(true);
  return (
    <Stack gap="xs" className={isSection ? classes.section : undefined}>
      <UnstyledButton className={classes.fold} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight size={14} />
        <Text
          span
          size={isSection ? "sm" : "xs"}
          fw={isSection ? 600 : 500}
          c={isSection ? undefined : "dimmed"}
        >
          {title}
        </Text>
        {count > 0 && (
          <Badge component="span" size="sm" color="gray">
            {count}
          </Badge>
        )}
      </UnstyledButton>
      {isOpen && children}
    </Stack>
  );
}
