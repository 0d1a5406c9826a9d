import { Group, Stack } from "@mantine/core";

import { AddButton, EntryButton } from "./entries";
import type { FieldProps } from "./fieldProps";
import classes from "./forms.module.css";
import { asList, below, outside, unlessEmpty } from "./json";
import { Mistakes } from "./Mistakes";
import { blank, type ShapeOf } from "./shape";
import { ValueField } from "./ValueField";

export function ListField({ shape, place, label, value, mistakes, onChange }: FieldProps<ShapeOf<"list">>) {
  const items = asList(value);
  const isNested = shape.item.type === "record" || shape.item.type === "either";
  return (
    <Stack gap={isNested ? "xs" : 6}>
      {items.map((item, index) => {
        const name = `${label} ${index + 1}`;
        const raise = () => onChange(items.toSpliced(index, 1).toSpliced(index - 1, 0, item));
        return (
          <Group
            key={index}
            gap={2}
            wrap="nowrap"
            align="start"
            className={isNested ? classes.nested : undefined}
          >
            <div className={classes.grow}>
              <ValueField
                {...{ shape: shape.item, place, label: name, value: item, mistakes: below(mistakes, index) }}
                onChange={(next) => onChange(items.with(index, next ?? blank(shape.item)))}
              />
            </div>
            <Group gap={0} w={isNested ? 22 : 44} justify="end" style={{ flex: "none" }}>
              {index > 0 && <EntryButton does="raise" label={name} onClick={raise} />}
              <EntryButton
                does="remove"
                label={name}
                onClick={() => onChange(unlessEmpty(items.toSpliced(index, 1)))}
              />
            </Group>
          </Group>
        );
      })}
      <Mistakes mistakes={outside(mistakes, [...items.keys()])} />
      <AddButton label={label} onClick={() => onChange([...items, blank(shape.item)])} />
    </Stack>
  );
}
