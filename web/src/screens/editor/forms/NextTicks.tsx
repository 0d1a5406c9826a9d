import { Paper, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { answer, api, type Schemas } from "@/api/client";
import { useWorkspace } from "@/app/session";
import { defineText, useLocale } from "@/text";
import { formatTime } from "@/ui/Time";

import { TYPING_PAUSE_MS } from "./fieldProps";
import type { JsonObject } from "./json";
import { Mistakes } from "./Mistakes";

const useText = defineText({
  next: (zone: string) => [`Next runs, in ${zone}`, `接下来的运行时间（${zone}）`],
  never: ["It will not run again.", "之后不会再运行。"],
});

interface Props {
  schedule: JsonObject;
  /** Empty for the workspace's. */
  timezone: string;
  /** Whether the form already says what is wrong with it. */
  isFaulted: boolean;
}

export function NextTicks({ schedule, timezone, isFaulted }: Props) {
  const [text, locale, { name: ws }] = [useText(), useLocale(), useWorkspace()];
  const [asked] = useDebouncedValue(
    JSON.stringify({ schedule, timezone: timezone || undefined }),
    TYPING_PAUSE_MS,
  );
  const { data, error } = useQuery({
    queryKey: ["settings", ws, "ticks", asked],
    gcTime: 0,
    placeholderData: keepPreviousData,
    queryFn() {
      const body = JSON.parse(asked) as Schemas["TicksRequest"];
      return answer(api.POST("/api/v1/workspaces/{ws}/ticks", { params: { path: { ws } }, body }));
    },
  });
  if (error) return !isFaulted && <Mistakes mistakes={[{ path: [], message: error.message }]} />;
  if (!data) return null;
  const timeZone = data.timezone;
  return (
    <Paper p="xs" bg="var(--page)" role="status">
      <Text size="xs" c="dimmed">
        {data.times.length > 0 ? text.next(timeZone) : text.never}
      </Text>
      {data.times.map((at) => (
        <Text key={at}>
          <time dateTime={at}>{formatTime(at, timeZone)}</time>{" "}
          <Text span c="dimmed">
            {new Date(at).toLocaleDateString(locale, { weekday: "short", timeZone })}
          </Text>
        </Text>
      ))}
    </Paper>
  );
}
