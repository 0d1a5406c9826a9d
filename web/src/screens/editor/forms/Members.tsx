import { Group, Input, Stack } from "@mantine/core";
import { useId } from "react";

import { Fold } from "./Fold";
import classes from "./forms.module.css";
import { Help } from "./Help";
import { defaultOf, NARROW } from "./hints";
import { below, isEmpty, type JsonObject, type Mistake, textOf, withKey } from "./json";
import { useKeyLabel } from "./keyLabels";
import type { Member, RecordShape } from "./shape";
import { ValueField } from "./ValueField";

export interface MembersProps {
  shape: RecordShape;
  value: JsonObject;
  /** What applies in the place of the schema's defaults. */
  inherited?: JsonObject;
  /** All those of the record. */
  mistakes: Mistake[];
  onChange: (value: JsonObject) => void;
}

/** A labelled field for each of these keys of a record. */
export function Members({ keys, ...props }: MembersProps & { keys: string[] }) {
  if (keys.length === 0) return null;
  return (
    <div className={classes.members}>
      {keys.map((key) => {
        const member = props.shape.members.get(key);
        return member && <MemberField key={key} name={key} member={member} {...props} />;
      })}
    </div>
  );
}

export function FoldedMembers({
  title,
  isSection,
  ...props
}: MembersProps & { keys: string[]; title: string; isSection?: boolean }) {
  const { keys, value, mistakes } = props;
  const count = keys.filter((key) => !isEmpty(value[key])).length;
  const hasMistakes = keys.some((key) => below(mistakes, key).length > 0);
  if (keys.length === 0) return null;
  return (
    <Fold {...{ title, count, hasMistakes, isSection }} opensAtFirst={count > 0}>
      <Members {...props} />
    </Fold>
  );
}

function MemberField({
  name,
  member,
  inherited,
  shape,
  value,
  mistakes,
  onChange,
}: MembersProps & { name: string; member: Member }) {
  const [id, place] = [useId(), `${shape.name}.${name}`];
  const label = useKeyLabel()(place);
  const isNested = member.shape.type === "record" || name === "until";
  return (
    <Stack gap={3} data-narrow={NARROW.includes(name) || NARROW.includes(place) || undefined}>
      <Group gap={2}>
        <Input.Label htmlFor={id} required={member.isRequired} mb={0}>
          {label}
        </Input.Label>
        {member.help && <Help name={name} text={member.help} />}
      </Group>
      <div className={isNested ? classes.nested : undefined}>
        <ValueField
          {...{ id, place, label, shape: member.shape, value: value[name], siblings: value }}
          usual={textOf(inherited?.[name]) || defaultOf(member.help)}
          mistakes={below(mistakes, name)}
          onChange={(next) => onChange(withKey(value, name, next))}
        />
      </div>
    </Stack>
  );
}
