import { Code } from "@mantine/core";
import { FileClock, Undo2 } from "lucide-react";

import { all, answer, api } from "@/api/client";
import { useMay } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Time } from "@/ui/Time";

import { useAct, useRead, useScope } from "../kit/calls";
import { Details } from "../kit/Details";
import { List } from "../kit/List";
import { download, formatSize, useFileText } from "./files";

const useText = defineText({
  title: (path: string) => [`Versions of ${path}`, `${path} 的版本`],
  none: ["It has been deleted", "该文件已被删除"],
  restore: ["Restore", "恢复"],
});

export function Versions({ path: file, onClose }: { path: string; onClose: () => void }) {
  const [text, words, { ws }, act, mayChange] = [
    useText(),
    useFileText(),
    useScope(),
    useAct(),
    useMay("developer"),
  ];
  const path = { ws, path: file };
  const versions = useRead(["settings"], [ws, "versions", file], () =>
    all((query) => api.GET("/api/v1/workspaces/{ws}/resources/{path}/versions", { params: { path, query } })),
  );
  const restore = (version: number) =>
    act(() =>
      answer(
        api.POST("/api/v1/workspaces/{ws}/resources/{path}/restore", { params: { path }, body: { version } }),
      ),
    );
  return (
    <Details title={text.title(file)} onClose={onClose}>
      <List
        query={versions}
        name={({ version }) => `v${version}`}
        columns={[
          [words.version, ({ version }) => `v${version}`],
          [words.saved, (resource) => <Time at={resource.created_at} />],
          ["SHA-256", ({ hash }) => <Code title={hash}>{hash.slice(0, 12)}</Code>],
          [words.size, ({ size }) => formatSize(size), "right"],
        ]}
        actions={(resource) => [
          mayChange &&
            resource !== versions.data?.[0] && {
              label: text.restore,
              icon: Undo2,
              onClick: () => restore(resource.version),
            },
          download(words.download, ws, resource),
        ]}
        empty={<Empty icon={FileClock} title={text.none} />}
      />
    </Details>
  );
}
