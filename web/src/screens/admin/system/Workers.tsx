import { Group, Paper, Text } from "@mantine/core";
import {
  CircleCheck,
  CirclePause,
  Crown,
  HardDrive,
  Hourglass,
  MemoryStick,
  Pause,
  Play,
  Server,
  TriangleAlert,
  Unplug,
} from "lucide-react";

import { answer, api, type Schemas } from "@/api/client";
import { useMay } from "@/app/session";
import { defineText, useCommonText } from "@/text";
import { useConfirm } from "@/ui/confirm";
import { Empty } from "@/ui/Empty";
import { Page } from "@/ui/Page";
import { Time } from "@/ui/Time";

import { useAct, useRead } from "../kit/calls";
import { type Look, Mark, Tags } from "../kit/cells";
import { List } from "../kit/List";
import { Load } from "../kit/Load";

const useText = defineText({
  title: ["Workers", "工作节点"],
  about: [
    "The machines that run tasks, and the master that hands those out.",
    "执行任务的机器，以及负责分派任务的主节点。",
  ],
  none: ["No worker is connected", "没有已连接的工作节点"],
  noneHint: [
    "Tasks wait until one is. Start iruka-worker on a machine.",
    "任务会一直等待，请在某台机器上启动 iruka-worker。",
  ],
  leader: ["Leader", "主节点"],
  noLeader: ["None: nothing is scheduled until one is elected", "暂无：选出主节点之前不会调度"],
  standby: ["Standing by", "备用节点"],
  groups: ["Groups", "所属组"],
  inUse: ["Slots in use", "槽位占用"],
  since: ["Since", "起始时间"],
  drain: ["Drain", "排空"],
  drainOf: (name: string) => [`Drain ${name}?`, `排空 ${name}？`],
  drainHint: [
    "Its running tasks go on to their end, and it takes no more until it is resumed.",
    "运行中的任务会继续执行完，恢复之前不再接收新任务。",
  ],
  resume: ["Resume", "恢复"],
  ready: ["Ready", "就绪"],
  draining: ["Draining", "排空中"],
  drained: ["Drained", "已排空"],
  low_memory: ["Low on memory", "内存不足"],
  low_disk: ["Low on disk", "磁盘不足"],
  unreachable: ["Unreachable", "无法连接"],
});

const LOOKS: Record<Schemas["WorkerState"], Look> = {
  ready: { color: "teal", icon: CircleCheck },
  draining: { color: "yellow", icon: Hourglass },
  drained: { color: "gray", icon: CirclePause },
  low_memory: { color: "orange", icon: MemoryStick },
  low_disk: { color: "orange", icon: HardDrive },
  unreachable: { color: "red", icon: Unplug },
};

export function Workers() {
  const [text, common, act, confirm, mayDrain] = [
    useText(),
    useCommonText(),
    useAct(),
    useConfirm(),
    useMay("system"),
  ];
  const {
    data: cluster,
    error,
    refetch,
  } = useRead(["cluster", "runs"], [null, "cluster"], () => answer(api.GET("/api/v1/cluster")));
  const call = (verb: "drain" | "resume", name: string) => () =>
    act(() => answer(api.POST(`/api/v1/workers/{name}/${verb}`, { params: { path: { name } } })));
  const drain = (name: string) =>
    confirm({
      title: text.drainOf(name),
      body: <Text>{text.drainHint}</Text>,
      action: text.drain,
      onConfirm: call("drain", name),
    });
  return (
    <Page title={text.title} description={text.about}>
      {cluster && <Masters {...cluster} />}
      <List
        query={{ data: cluster?.workers, error, refetch }}
        name={({ name }) => name}
        columns={[
          [common.name, ({ name }) => name],
          [common.state, ({ state }) => <Mark look={LOOKS[state]}>{text[state]}</Mark>],
          [text.groups, ({ groups }) => <Tags names={groups} />],
          [text.inUse, (worker) => <Load {...worker} />],
          [text.since, ({ since }) => <Time at={since} />],
        ]}
        actions={({ name, state }) => [
          mayDrain &&
            (state === "draining" || state === "drained"
              ? { label: text.resume, icon: Play, onClick: call("resume", name) }
              : { label: text.drain, icon: Pause, onClick: () => drain(name) }),
        ]}
        empty={<Empty icon={Server} title={text.none} hint={text.noneHint} />}
      />
    </Page>
  );
}

function Masters({ leader, masters }: Schemas["Cluster"]) {
  const text = useText();
  const others = masters.filter((address) => address !== leader);
  return (
    <Paper px="md" py="sm">
      <Group gap="sm">
        <Text fw={600}>{text.leader}</Text>
        <Mark look={leader ? { color: "blue", icon: Crown } : { color: "red", icon: TriangleAlert }}>
          {leader ?? text.noLeader}
        </Mark>
        {others.length > 0 && (
          <>
            <Text fw={600} ml="lg">
              {text.standby}
            </Text>
            <Tags names={others} />
          </>
        )}
      </Group>
    </Paper>
  );
}
