// The cron expressions that can be set without knowing cron.

export const PRESETS = ["hourly", "daily", "weekly", "monthly"] as const;

export interface Preset {
  name: (typeof PRESETS)[number];
  minute: number;
  hour: number;
  /** Of the month, where `L` is the last. */
  day: string;
  /** From 0 for Sunday. */
  weekdays: string[];
}

export const USUAL: Preset = { name: "daily", minute: 0, hour: 2, day: "1", weekdays: ["1"] };

export function cronOf({ name, minute, hour, day, weekdays }: Preset): string {
  const days = name === "weekly" ? weekdays.toSorted().join() : "*";
  return `${minute} ${name === "hourly" ? "*" : hour} ${name === "monthly" ? day : "*"} * ${days}`;
}

export function presetOf(cron: string): Preset | undefined {
  const fields = /^([1-5]?\d) (\*|1?\d|2[0-3]) (\*|L|[1-9]|[12]\d|3[01]) \* (\*|[0-6](?:,[0-6])*)$/.exec(
    cron,
  );
  if (!fields) return undefined;
  const [, minute, hour, day = "*", weekdays = "*"] = fields;
  const preset: Preset = {
    name: hour === "*" ? "hourly" : day !== "*" ? "monthly" : weekdays !== "*" ? "weekly" : "daily",
    minute: Number(minute),
    hour: hour === "*" ? USUAL.hour : Number(hour),
    day: day === "*" ? USUAL.day : day,
    weekdays: weekdays === "*" ? USUAL.weekdays : weekdays.split(","),
  };
  return cronOf(preset) === cron ? preset : undefined;
}
