import { ActionIcon, Button, Group, Input, Stack, Textarea, TextInput } from "@mantine/core";
import { Plus, X } from "lucide-react";

import { defineText, useCommonText } from "@/text";

import { refusing } from "./form";

const useText = defineText({
  value: ["Value", "值"],
  add: ["Add", "添加"],
  remove: ["Remove", "移除"],
  twice: ["Given twice", "名称重复"],
});

export type Pair = [name: string, value: string];

export function record(pairs: Pair[]): Record<string, string> {
  return Object.fromEntries(pairs.map(([name, value]) => [name.trim(), value]).filter(([name]) => name));
}

interface Props {
  label: string;
  description?: string;
  value: Pair[];
  onChange: (pairs: Pair[]) => void;
  problem?: (value: string) => string | false;
}

export function Pairs({ label, description, value: pairs, onChange, problem }: Props) {
  const [text, common] = [useText(), useCommonText()];
  return (
    <Input.Wrapper label={label} labelElement="div" description={description} role="group" aria-label={label}>
      <Stack gap={6} mt={6}>
        {pairs.map(([name, value], index) => (
          <Group key={index} gap={6} align="flex-start" wrap="nowrap">
            <TextInput
              flex={2}
              aria-label={`${common.name} ${index + 1}`}
              placeholder={common.name}
              required={value !== ""}
              value={name}
              onChange={(event) => onChange(pairs.with(index, [event.target.value, value]))}
              {...refusing(
                name !== "" &&
                  pairs.findIndex(([other]) => other.trim() === name.trim()) < index &&
                  text.twice,
              )}
            />
            <Textarea
              flex={3}
              autosize
              maxRows={6}
              aria-label={`${text.value} ${index + 1}`}
              placeholder={text.value}
              value={value}
              onChange={(event) => onChange(pairs.with(index, [name, event.target.value]))}
              {...refusing(problem?.(value) ?? false)}
            />
            <ActionIcon
              variant="subtle"
              color="gray"
              mt={4}
              aria-label={`${text.remove} ${name}`}
              onClick={() => onChange(pairs.toSpliced(index, 1))}
            >
              <X size={16} />
            </ActionIcon>
          </Group>
        ))}
        <Button
          variant="subtle"
          size="compact-sm"
          mr="auto"
          leftSection={<Plus size={14} />}
          onClick={() => onChange([...pairs, ["", ""]])}
        >
          {text.add}
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}
