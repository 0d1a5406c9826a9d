import {
  Alert,
  Button,
  Checkbox,
  Code,
  FileButton,
  Group,
  Input,
  MultiSelect,
  Select,
  Stack,
  Text,
} from "@mantine/core";
import { Upload } from "lucide-react";
import { useRef } from "react";

import { ApiError } from "@/api/client";
import { defineText } from "@/text";
import { Sentence } from "@/ui/Sentence";

import type { PlanFile } from "./planFile";

const useText = defineText({
  file: ["Plan file", "计划文件"],
  hint: ["YAML that lists workflows by domain and layer.", "按主题域和分层列出工作流的 YAML 文件。"],
  choose: ["Choose a file", "选择文件"],
  domains: ["Domains", "主题域"],
  only: ["Only these layers, in this order", "仅运行以下各层（按所选顺序）"],
  allLayers: ["All", "全部"],
  firstLayer: ["From layer", "起始层"],
  line: (line: number, message: string) => [`Line ${line}: ${message}`, `第 ${line} 行：${message}`],
});

const SAMPLE = "domains:\n  SALES:\n    ODS: [load_orders]\n    ADS: [by_region, by_product]";

export function PlanFileFields({ file }: { file: PlanFile }) {
  const [text, reset] = [useText(), useRef<() => void>(null)];
  const take = (chosen: File | null) => {
    if (chosen) file.take(chosen);
    // Or else the same file, once mended, could not be chosen again.
    reset.current?.();
  };
  const mistakes = file.error instanceof ApiError ? file.error.problem?.errors : undefined;
  return (
    <Stack gap="sm">
      <Input.Wrapper label={text.file} labelElement="div" description={text.hint}>
        <Group mt={6} gap="sm" wrap="nowrap">
          <FileButton onChange={take} resetRef={reset}>
            {(props) => (
              <Button
                {...props}
                flex="none"
                variant="default"
                leftSection={<Upload size={15} />}
                loading={file.isReading}
              >
                {text.choose}
              </Button>
            )}
          </FileButton>
          <Text truncate>{file.name}</Text>
        </Group>
      </Input.Wrapper>
      {!file.name && <Code block>{SAMPLE}</Code>}
      {file.offered.length > 0 && (
        <Checkbox.Group label={text.domains} value={file.domains} onChange={file.chooseDomains}>
          <Group mt={6} gap="8px 16px">
            {file.offered.map((domain) => (
              <Checkbox key={domain} value={domain} label={domain} />
            ))}
          </Group>
        </Checkbox.Group>
      )}
      {file.error && (
        <Lines
          color="red"
          lines={
            mistakes?.length
              ? mistakes.map(({ line, message }) => text.line(line, message))
              : [file.error.message]
          }
        />
      )}
      {file.warnings.length > 0 && <Lines color="yellow" lines={file.warnings} />}
      {file.domains.length > 0 && (
        <MultiSelect
          label={text.only}
          placeholder={file.only.length === 0 ? text.allLayers : undefined}
          data={file.written}
          value={file.only}
          onChange={file.chooseOnly}
        />
      )}
      {file.layerNames.length > 1 && (
        <Select
          label={text.firstLayer}
          data={file.layerNames}
          value={file.layers[0]?.name}
          onChange={file.chooseFirstLayer}
          allowDeselect={false}
        />
      )}
    </Stack>
  );
}

function Lines({ color, lines }: { color: string; lines: string[] }) {
  return (
    <Alert color={color} p="xs" mah={200} style={{ overflowY: "auto", whiteSpace: "pre-line" }}>
      <Sentence>{lines.join("\n")}</Sentence>
    </Alert>
  );
}
