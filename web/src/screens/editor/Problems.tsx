import { UnstyledButton } from "@mantine/core";
import { CircleAlert, TriangleAlert } from "lucide-react";

import { defineText, useCommonText } from "@/text";
import { Sentence } from "@/ui/Sentence";

import { type Findings, taskOf } from "./draft/useCheck";
import classes from "./Editor.module.css";

const useText = defineText({
  problems: ["Problems", "问题"],
  errors: ["Error", "错误"],
  warnings: ["Warning", "警告"],
});

export type Gravity = keyof Findings;

export const GRAVITIES = {
  errors: { icon: CircleAlert, color: "var(--mantine-color-error)" },
  warnings: { icon: TriangleAlert, color: "var(--mantine-color-yellow-7)" },
};

export function GravityIcon({ gravity, title }: { gravity: Gravity; title?: string }) {
  const { icon: Icon, color } = GRAVITIES[gravity];
  return (
    <Icon role="img" aria-label={useText()[gravity]} size={16} color={color}>
      {title && <title key="title">{title}</title>}
    </Icon>
  );
}

/** `onShow` is given the task that a problem is in, or nothing for one of the workflow's own. */
export function Problems({
  findings,
  onShow,
}: {
  findings: Findings;
  onShow: (task: string | undefined) => void;
}) {
  const [text, common] = [useText(), useCommonText()];
  if (findings.errors.length + findings.warnings.length === 0) return null;
  return (
    <section className={classes.problems} aria-label={text.problems}>
      {(["errors", "warnings"] as const).flatMap((gravity) =>
        findings[gravity].map((mistake, index) => (
          <UnstyledButton
            key={`${gravity}${index}`}
            className={classes.problem}
            onClick={() => onShow(taskOf(mistake))}
          >
            <GravityIcon gravity={gravity} />
            <span>
              <b>{taskOf(mistake) ?? mistake.path[0] ?? common.workflow}</b> ·{" "}
              <Sentence>{mistake.message}</Sentence>
            </span>
          </UnstyledButton>
        )),
      )}
    </section>
  );
}
