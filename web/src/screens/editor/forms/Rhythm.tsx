import { Chip, Group, Select } from "@mantine/core";
import { use } from "react";

import { defineText, useLocale } from "@/text";

import { FormContext } from "./fieldProps";
import classes from "./forms.module.css";
import { below, type JsonObject, textOf, without } from "./json";
import { Members, type MembersProps } from "./Members";
import { Mistakes } from "./Mistakes";
import { cronOf, type Preset, presetOf, PRESETS, USUAL } from "./presets";
import { useAlternative } from "./useAlternative";

const useText = defineText({
  repeats: ["Repeats", "调度周期"],
  hourly: ["Every hour", "每小时"],
  daily: ["Every day", "每天"],
  weekly: ["Every week", "每周"],
  monthly: ["Every month", "每月"],
  every: ["At a fixed interval", "固定间隔"],
  cron: ["By a cron expression", "Cron 表达式"],
  day: ["Day", "日"],
  last: ["Last", "最后一天"],
  hour: ["Hour", "时"],
  minute: ["Minute", "分"],
  weekdays: ["Days of the week", "星期"],
});

const CHOICES = [...PRESETS, "every", "cron"] as const;
type Choice = (typeof CHOICES)[number];

/** A schedule's `cron` or `every`. */
export function Rhythm(record: MembersProps) {
  const { value, mistakes, onChange } = record;
  const [text, { readOnly }] = [useText(), use(FormContext)];
  const preset = presetOf(textOf(value.cron));
  const detected: Choice = value.every ? "every" : (preset?.name ?? "cron");
  const { choice, change, choose } = useAlternative(value, detected, onChange);

  function begin(name: Choice, earlier: JsonObject | undefined): JsonObject {
    if (name === "every") return { ...without(value, ["cron"]), every: earlier?.every ?? "30m" };
    const cron =
      name === "cron"
        ? (earlier?.cron ?? value.cron ?? cronOf(USUAL))
        : cronOf({ ...(preset ?? USUAL), name });
    return { ...without(value, ["every"]), cron };
  }

  return (
    <>
      <Select
        label={text.repeats}
        readOnly={readOnly}
        allowDeselect={false}
        data={CHOICES.map((name) => ({ value: name, label: text[name] }))}
        value={choice}
        onChange={(name) => name && choose(name, (earlier) => begin(name, earlier))}
      />
      {choice === "cron" || choice === "every" || !preset ? (
        <Members
          {...record}
          keys={["cron", "every"].filter((key) => key === choice || key in value)}
          onChange={change}
        />
      ) : (
        <>
          <PresetFields preset={preset} onChange={(next) => change({ ...value, cron: cronOf(next) })} />
          <Mistakes mistakes={below(mistakes, "cron")} />
        </>
      )}
    </>
  );
}

const twoDigits = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    value: String(index),
    label: String(index).padStart(2, "0"),
  }));

function PresetFields({ preset, onChange }: { preset: Preset; onChange: (preset: Preset) => void }) {
  const [text, { readOnly }, locale] = [useText(), use(FormContext), useLocale()];
  const select = { readOnly, searchable: true, allowDeselect: false };
  // 1 January 2024 was a Monday.
  const weekday = (day: number) => new Date(2024, 0, day).toLocaleDateString(locale, { weekday: "short" });
  return (
    <>
      {preset.name === "weekly" && (
        <Chip.Group
          multiple
          value={preset.weekdays}
          onChange={(weekdays) => weekdays.length > 0 && onChange({ ...preset, weekdays })}
        >
          <Group gap={4} role="group" aria-label={text.weekdays}>
            {[1, 2, 3, 4, 5, 6, 7].map((day) => (
              <Chip
                key={day}
                className={classes.weekday}
                size="xs"
                radius="sm"
                disabled={readOnly}
                value={String(day % 7)}
              >
                {weekday(day)}
              </Chip>
            ))}
          </Group>
        </Chip.Group>
      )}
      <Group grow gap="xs">
        {preset.name === "monthly" && (
          <Select
            {...select}
            label={text.day}
            data={[...twoDigits(32).slice(1), { value: "L", label: text.last }]}
            value={preset.day}
            onChange={(day) => day && onChange({ ...preset, day })}
          />
        )}
        {(preset.name === "hourly" ? (["minute"] as const) : (["hour", "minute"] as const)).map((unit) => (
          <Select
            {...select}
            key={unit}
            label={text[unit]}
            data={twoDigits(unit === "hour" ? 24 : 60)}
            value={String(preset[unit])}
            onChange={(next) => next && onChange({ ...preset, [unit]: Number(next) })}
          />
        ))}
      </Group>
    </>
  );
}
