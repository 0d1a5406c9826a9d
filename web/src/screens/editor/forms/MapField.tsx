import { Flex, Group, Stack, TextInput } from "@mantine/core";
import { use, useState } from "react";

import { defineText } from "@/text";

import { AddButton, EntryButton } from "./entries";
import { type FieldProps, FormContext } from "./fieldProps";
import classes from "./forms.module.css";
import { asObject, below, type Json, outside, unlessEmpty } from "./json";
import { Mistakes } from "./Mistakes";
import { blank, type ShapeOf } from "./shape";
import { ValueField } from "./ValueField";

const useText = defineText({
  name: ["Name", "名称"],
  entryName: (entry: string) => [`Name of ${entry}`, `${entry} 的名称`],
  entryValue: (entry: string) => [`Value of ${entry}`, `${entry} 的值`],
  taken: ["Already used", "名称已存在"],
  missing: ["Needs a name", "请输入名称"],
});

/** A name that is empty or taken cannot be a key, so a row keeps its last good `key` meanwhile, or has none yet. */
interface Row {
  name: string;
  key?: string;
  value: Json;
}

export function MapField({ shape, place, label, value, mistakes, onChange }: FieldProps<ShapeOf<"map">>) {
  const [text, { readOnly }, map] = [useText(), use(FormContext), asObject(value)];
  const [typed, setTyped] = useState<Row[]>([]);
  const known = new Set(typed.map(({ key }) => key));
  const rows: Row[] = [
    ...typed.flatMap((row) => {
      if (row.key === undefined) return [row];
      return Object.hasOwn(map, row.key) ? [{ ...row, value: map[row.key] ?? null }] : [];
    }),
    ...Object.entries(map).flatMap(([key, value]) => (known.has(key) ? [] : [{ name: key, key, value }])),
  ];

  function change(next: Row[]) {
    setTyped(next);
    onChange(
      unlessEmpty(
        Object.fromEntries(next.flatMap(({ key, value }) => (key === undefined ? [] : [[key, value]]))),
      ),
    );
  }

  const isNested = shape.item.type === "record" || shape.item.type === "either";
  return (
    <Stack gap={isNested ? "xs" : 6}>
      {rows.map((row, index) => {
        const entry = `${label} ${index + 1}`;
        const rename = (name: string) =>
          change(rows.with(index, { ...row, name, key: name && !Object.hasOwn(map, name) ? name : row.key }));
        const isAstray = row.name !== (row.key ?? "") || (!row.name && unlessEmpty(row.value) !== undefined);
        return (
          <Group
            key={index}
            gap={2}
            wrap="nowrap"
            align="start"
            className={isNested ? classes.nested : undefined}
          >
            <Flex gap={6} direction={isNested ? "column" : "row"} className={classes.grow}>
              <TextInput
                aria-label={text.entryName(entry)}
                placeholder={text.name}
                w={isNested ? undefined : "40%"}
                readOnly={readOnly}
                autoFocus={row.key === undefined}
                error={isAstray && (row.name ? text.taken : text.missing)}
                value={row.name}
                onChange={({ target }) => rename(target.value)}
              />
              <div className={classes.grow}>
                <ValueField
                  {...{
                    shape: shape.item,
                    place: `${place}.*`,
                    label: text.entryValue(entry),
                    value: row.value,
                  }}
                  mistakes={row.key === undefined ? [] : below(mistakes, row.key)}
                  onChange={(next) => change(rows.with(index, { ...row, value: next ?? blank(shape.item) }))}
                />
              </div>
            </Flex>
            <EntryButton does="remove" label={entry} onClick={() => change(rows.toSpliced(index, 1))} />
          </Group>
        );
      })}
      <Mistakes mistakes={outside(mistakes, Object.keys(map))} />
      <AddButton label={label} onClick={() => setTyped([...rows, { name: "", value: blank(shape.item) }])} />
    </Stack>
  );
}
