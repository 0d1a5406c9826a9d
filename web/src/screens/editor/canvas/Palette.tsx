import { Text } from "@mantine/core";

import { type Kind, KIND_ICONS, useKindText } from "@/graph/kinds";
import { defineText } from "@/text";

import classes from "../Editor.module.css";

const useText = defineText({
  palette: ["Add a task", "添加任务"],
  work: ["General", "通用"],
  flow: ["Flow", "流程控制"],
  data: ["Big data", "大数据"],
});

const GROUPS: ["work" | "flow" | "data", Kind[]][] = [
  ["work", ["shell", "python", "sql", "procedure", "http", "ssh", "kubernetes", "java", "echo"]],
  [
    "flow",
    ["dummy", "workflow", "foreach", "depends", "switch", "condition", "sleep", "approval", "publish"],
  ],
  ["data", ["spark", "flink", "hive", "mapreduce", "datax", "sqoop", "seatunnel"]],
];

export const DRAGGED_KIND = "application/x-iruka-kind";

export function Palette({ inert, onAdd }: { inert: boolean; onAdd: (kind: Kind) => void }) {
  const text = useText();
  return (
    <section className={classes.palette} aria-label={text.palette} inert={inert}>
      {GROUPS.map(([group, kinds]) => (
        <div key={group} role="group" aria-label={text[group]}>
          <Text size="xs" c="dimmed" fw={600} px={8} pt={10} pb={2}>
            {text[group]}
          </Text>
          {kinds.map((kind) => (
            <Entry key={kind} kind={kind} onAdd={() => onAdd(kind)} />
          ))}
        </div>
      ))}
    </section>
  );
}

/** Not a `button`, which some browsers do not let be dragged. */
function Entry({ kind, onAdd }: { kind: Kind; onAdd: () => void }) {
  const Icon = KIND_ICONS[kind];
  return (
    <div
      role="button"
      tabIndex={0}
      className={`${classes.kind} mantine-focus-auto`}
      draggable
      onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED_KIND, kind)}
      onClick={onAdd}
      onKeyDown={(event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        onAdd();
      }}
    >
      <Icon size={15} strokeWidth={1.75} />
      {useKindText()[kind]}
    </div>
  );
}
