import { ActionIcon, Badge, Text } from "@mantine/core";
import { AlarmClock, RefreshCw, TriangleAlert } from "lucide-react";

import { paths } from "@/app/paths";
import { defineText } from "@/text";
import { Loaded } from "@/ui/Loaded";
import { Section } from "@/ui/Page";
import { Time, useDurationFormat } from "@/ui/Time";

import { Line, Lines } from "./Lines";
import type { Risk, useForecast } from "./risks";

const useText = defineText({
  title: ["Deadlines", "截止时间"],
  asOf: ["Forecast of", "预测于"],
  renew: ["Forecast again", "重新预测"],
  safe: ["No deadline of the next 24 hours is at risk.", "未来 24 小时内没有超期风险。"],
  unused: [
    "No run of the next 24 hours has a deadline. Give a workflow one to be warned here.",
    "未来 24 小时内的运行都没有截止时间。为工作流设置后，会在这里提前预警。",
  ],
  late: ["Late", "已超期"],
  atRisk: ["At risk", "有风险"],
  due: ["Due", "截止于"],
  endsAfter: (time: string) => [`Expected to end ${time} after its deadline`, `预计超期 ${time}`],
});

export function Deadlines({ forecast, risks }: { forecast: ReturnType<typeof useForecast>; risks?: Risk[] }) {
  const text = useText();
  const actions = forecast.data && (
    <>
      <Text c="dimmed" size="xs">
        {text.asOf} <Time at={forecast.data.from} />
      </Text>
      <ActionIcon
        variant="subtle"
        color="gray"
        size="sm"
        aria-label={text.renew}
        title={text.renew}
        loading={forecast.isFetching}
        onClick={() => void forecast.refetch()}
      >
        <RefreshCw size={14} />
      </ActionIcon>
    </>
  );
  return (
    <Section title={text.title} actions={actions}>
      <Loaded
        query={{ data: forecast.error ? undefined : risks, error: forecast.error, refetch: forecast.refetch }}
      >
        {(risks) => (
          <Lines items={risks} none={forecast.data?.due.length ? text.safe : text.unused}>
            {(risk) => <RiskLine key={risk.id ?? `${risk.due.planned_at} ${risk.due.workflow}`} {...risk} />}
          </Lines>
        )}
      </Loaded>
    </Section>
  );
}

function RiskLine({ due, id, isLate }: Risk) {
  const [text, format] = [useText(), useDurationFormat()];
  const [Icon, color] = isLate ? [AlarmClock, "red"] : [TriangleAlert, "orange"];
  const over = due.ends_at ? Date.parse(due.ends_at) - Date.parse(due.deadline) : 0;
  return (
    <Line
      to={id === undefined ? paths.history(due.workspace, due.workflow) : paths.run(due.workspace, id)}
      icon={<Icon size={16} color={`var(--mantine-color-${color}-text)`} />}
      workflow={due.workflow}
      id={id}
      badge={
        <Badge color={color} miw="max-content">
          {isLate ? text.late : text.atRisk}
        </Badge>
      }
      detail={due.problem ?? (over > 0 && text.endsAfter(format(over)))}
      figure={
        <>
          {text.due} <Time at={due.deadline} />
        </>
      }
    />
  );
}
