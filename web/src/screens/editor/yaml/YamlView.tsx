import { setDiagnostics } from "@codemirror/lint";
import type { EditorView } from "@codemirror/view";
import { Button, Group, Stack, Text } from "@mantine/core";
import { useEffect, useEffectEvent, useRef, useState } from "react";

import { defineText, useCommonText } from "@/text";
import { CodeEditor } from "@/ui/CodeEditor";

import type { JsonObject } from "../forms/json";
import { RemarkList } from "./RemarkList";
import { place, type Remark, remarksOf } from "./remarks";
import { useAssistance } from "./useAssistance";
import { useYamlText } from "./useYamlText";

const useText = defineText({
  label: ["The workflow as YAML", "工作流的 YAML"],
  hint: [
    "Ctrl+Space suggests keys and values. Comments are not saved.",
    "按 Ctrl+空格 可补全键和值。注释不会被保存。",
  ],
  unread: [
    "The workflow stays as it was until this text can be read.",
    "在这段文本能被解析之前，工作流保持不变。",
  ],
  unchecked: (why: string) => [`This could not be checked: ${why}`, `无法检查：${why}`],
  discard: ["Discard this text", "放弃这段文本"],
});

interface Props {
  workflow: JsonObject;
  readOnly: boolean;
  onChange: (workflow: JsonObject) => void;
  /** True while the text has something that `workflow` lacks: from a key press until the server has read it. */
  onInvalid: (isInvalid: boolean) => void;
}

/** Fills the height of its parent. */
export function YamlView({ workflow, readOnly, onChange, onInvalid }: Props) {
  const [text, common, view] = [useText(), useCommonText(), useRef<EditorView>(null)];
  const [hasFocus, setFocus] = useState(false);
  const yaml = useYamlText(workflow, hasFocus, onChange);
  const extensions = useAssistance(workflow);

  const report = useEffectEvent(onInvalid);
  useEffect(() => {
    if (!yaml.isUnread) return;
    report(true);
    return () => report(false);
  }, [yaml.isUnread]);

  // The last one stays on screen while the next is on its way.
  const [shown, setShown] = useState(yaml.check);
  if (yaml.check && yaml.check !== shown) setShown(yaml.check);
  useEffect(() => {
    if (!yaml.check || !view.current) return;
    const { state } = view.current;
    view.current.dispatch(
      setDiagnostics(
        state,
        remarksOf(yaml.check).map((remark) => place(state.doc, remark)),
      ),
    );
  }, [yaml.check, view]);

  function goTo(remark: Remark) {
    view.current?.dispatch({
      selection: { anchor: place(view.current.state.doc, remark).from },
      scrollIntoView: true,
    });
    view.current?.focus();
  }

  const isStuck = yaml.isUnread && (yaml.failure !== null || shown?.workflow === null);
  return (
    <Stack gap={6} p="xs" h="100%" mih={240} flex={1} miw={0}>
      <div style={{ flex: 1, minHeight: 0 }} onFocus={() => setFocus(true)} onBlur={() => setFocus(false)}>
        <CodeEditor
          {...{ readOnly, extensions, label: text.label, value: yaml.text, viewRef: view }}
          language="yaml"
          height="100%"
          onChange={yaml.type}
        />
      </div>
      {shown && <RemarkList remarks={remarksOf(shown)} onPick={goTo} />}
      <Group gap="xs" mih={22} wrap="nowrap">
        <Text size="xs" c={isStuck || yaml.failure ? undefined : "dimmed"} role="status" flex={1}>
          {yaml.failure
            ? text.unchecked(yaml.failure.message)
            : isStuck
              ? text.unread
              : !readOnly && text.hint}
        </Text>
        {yaml.failure && (
          <Button size="compact-xs" variant="default" onClick={yaml.retry}>
            {common.tryAgain}
          </Button>
        )}
        {isStuck && (
          <Button size="compact-xs" variant="default" onClick={yaml.discard}>
            {text.discard}
          </Button>
        )}
      </Group>
    </Stack>
  );
}
