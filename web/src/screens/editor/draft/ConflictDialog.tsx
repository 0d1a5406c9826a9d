import { Button, Code, Group, Modal, Paper, Radio, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { stringify } from "yaml";

import { type Definition, readDefinition } from "@/api/definition";
import { useWorkspace } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { Loaded } from "@/ui/Loaded";

import { Diff } from "../Diff";
import type { JsonObject } from "../forms/json";
import { type Clash, merge, type Side } from "../model/merge";
import { BLANK, type Draft } from "./Draft";

const useText = defineText({
  title: ["This workflow has changed since you opened it", "此工作流在你打开后已被修改"],
  deleted: [
    "It has been deleted. Your draft is still here, and saving it will make the workflow anew.",
    "它已被删除。你的草稿仍在，再次保存将重新创建该工作流。",
  ],
  keep: ["Keep my draft", "保留我的草稿"],
  changes: (version: number) => [
    `What has been saved, up to version ${version}`,
    `他人已保存的修改（至版本 ${version}）`,
  ],
  fits: ["None of this clashes with your changes.", "这些修改与你的修改没有冲突。"],
  clashes: ["You have changed these too. Choose which stays.", "以下内容你也修改过，请选择保留哪一方。"],
  mine: ["Mine", "我的"],
  theirs: ["Theirs", "对方的"],
  removed: ["(removed)", "（已删除）"],
  then: ["You can look it over before you save.", "合并后可以先检查再保存。"],
  merge: ["Merge into my draft", "合并到我的草稿"],
});

interface Props {
  name: string;
  draft: Draft;
  onClose: () => void;
}

export function ConflictDialog({ name, draft, onClose }: Props) {
  const [text, common, { name: ws }] = [useText(), useCommonText(), useWorkspace()];
  const { version, workflow } = draft.state;
  // Not live: the choices are about the version that is on screen.
  const sides = useQuery({
    queryKey: ["conflict", ws, name, version],
    gcTime: 0,
    queryFn: () =>
      Promise.all([version > 0 ? readDefinition(ws, name, version) : null, readDefinition(ws, name)]),
  });
  const restart = (saved: Definition, merged: JsonObject) => {
    draft.restart(saved, merged);
    onClose();
  };
  return (
    <Modal
      opened
      onClose={onClose}
      title={text.title}
      size="xl"
      closeButtonProps={{ "aria-label": common.close }}
    >
      <Loaded query={sides}>
        {([base, theirs]) =>
          theirs ? (
            <Merging {...{ name, theirs, onClose }} base={base ?? BLANK} mine={workflow} onMerge={restart} />
          ) : (
            <Stack align="flex-end">
              <Text w="100%">{text.deleted}</Text>
              <Button onClick={() => restart(BLANK, workflow)}>{text.keep}</Button>
            </Stack>
          )
        }
      </Loaded>
    </Modal>
  );
}

interface MergingProps {
  name: string;
  base: Definition;
  mine: JsonObject;
  theirs: Definition;
  onMerge: (theirs: Definition, merged: JsonObject) => void;
  onClose: () => void;
}

function Merging({ name, base, mine, theirs, onMerge, onClose }: MergingProps) {
  const [text, common] = [useText(), useCommonText()];
  const [chosen, setChosen] = useState<ReadonlyMap<string, Side>>(new Map());
  const { workflow, clashes } = merge(base.workflow, mine, theirs.workflow, chosen);
  return (
    <Stack gap="sm">
      <Title order={3}>{text.changes(theirs.version)}</Title>
      <Paper mah={280} style={{ overflow: "auto" }} tabIndex={0}>
        <Diff name={name} from={base.version} to={theirs.version} />
      </Paper>
      <Title order={3} mt="xs">
        {clashes.length > 0 ? text.clashes : text.fits}
      </Title>
      {clashes.map((clash) => (
        <Choice
          key={clash.id}
          clash={clash}
          side={chosen.get(clash.id)}
          onChange={(side) => setChosen(new Map(chosen).set(clash.id, side))}
        />
      ))}
      <Group gap="xs" mt="xs">
        <Text c="dimmed" mr="auto">
          {text.then}
        </Text>
        <Button variant="default" onClick={onClose}>
          {common.cancel}
        </Button>
        <Button
          disabled={clashes.some(({ id }) => !chosen.has(id))}
          onClick={() => onMerge(theirs, workflow)}
        >
          {text.merge}
        </Button>
      </Group>
    </Stack>
  );
}

function Choice({ clash, side, onChange }: { clash: Clash; side?: Side; onChange: (side: Side) => void }) {
  const text = useText();
  return (
    <Radio.Group
      label={clash.path.join(" › ")}
      value={side ?? null}
      onChange={(value) => onChange(value as Side)}
    >
      <SimpleGrid cols={2} spacing="sm" mt={6}>
        {(["mine", "theirs"] as const).map((one) => (
          <Stack key={one} gap={6}>
            <Radio value={one} label={text[one]} />
            <Code block mah={160}>
              {clash[one] === undefined ? text.removed : stringify(clash[one])}
            </Code>
          </Stack>
        ))}
      </SimpleGrid>
    </Radio.Group>
  );
}
