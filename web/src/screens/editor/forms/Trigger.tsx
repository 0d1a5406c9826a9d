import { SegmentedControl, Stack, Text } from "@mantine/core";
import { use, useRef } from "react";

import { defineText } from "@/text";

import { FormContext } from "./fieldProps";
import classes from "./forms.module.css";
import { asObject, below, isObject, type Json, textOf, withKey, without } from "./json";
import { Members, type MembersProps } from "./Members";
import { NextTicks } from "./NextTicks";
import { EssentialsFirst } from "./RecordField";
import { Rhythm } from "./Rhythm";
import type { RecordShape } from "./shape";
import { ValueField } from "./ValueField";

const useText = defineText({
  title: ["How it starts", "触发方式"],
  hand: ["By hand", "手动"],
  schedule: ["Schedule", "定时"],
  on_event: ["Event", "事件"],
});

const KEYS = ["schedule", "on_event"] as const;

export function Trigger({ schedule: scheduleShape, ...record }: MembersProps & { schedule: RecordShape }) {
  const { shape, value: workflow, mistakes, onChange } = record;
  const [text, { readOnly }] = [useText(), use(FormContext)];
  const left = useRef<Record<string, Json | undefined>>({
    schedule: { cron: "0 2 * * *" },
    on_event: { topic: "" },
  });

  function choose(key: string) {
    for (const each of KEYS) left.current[each] = workflow[each] ?? left.current[each];
    onChange(withKey(without(workflow, [...KEYS]), key, left.current[key]));
  }

  const schedule = {
    shape: scheduleShape,
    value: asObject(workflow.schedule),
    mistakes: below(mistakes, "schedule"),
    onChange: (next: Json) => onChange(withKey(workflow, "schedule", next)),
  };
  const [isScheduled, event] = [isObject(workflow.schedule), shape.members.get("on_event")];
  return (
    <Stack gap="xs" className={classes.section}>
      <Text fw={600}>{text.title}</Text>
      <SegmentedControl
        aria-label={text.title}
        readOnly={readOnly}
        data={(["hand", ...KEYS] as const).map((value) => ({ value, label: text[value] }))}
        value={KEYS.find((key) => isObject(workflow[key])) ?? "hand"}
        onChange={choose}
      />
      {isScheduled && <Rhythm {...schedule} />}
      {event && isObject(workflow.on_event) && (
        <ValueField
          {...{
            shape: event.shape,
            place: "Workflow.on_event",
            label: text.on_event,
            value: workflow.on_event,
          }}
          mistakes={below(mistakes, "on_event")}
          onChange={(next) => onChange(withKey(workflow, "on_event", next ?? {}))}
        />
      )}
      <Members {...record} keys={["timezone"]} />
      {isScheduled && (
        <>
          <NextTicks
            schedule={schedule.value}
            timezone={textOf(workflow.timezone)}
            isFaulted={schedule.mistakes.length > 0}
          />
          <EssentialsFirst
            {...schedule}
            hidden={["cron", "every"]}
            mistakes={schedule.mistakes.filter(({ path }) => path[0] !== "cron" && path[0] !== "every")}
          />
        </>
      )}
    </Stack>
  );
}
