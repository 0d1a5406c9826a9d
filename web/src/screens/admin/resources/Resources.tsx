import { Badge, Button, Group } from "@mantine/core";
import { FileClock, FolderOpen, Upload as UploadIcon } from "lucide-react";
import { useState } from "react";

import { all, answer, api, type Schemas } from "@/api/client";
import { useMay } from "@/app/session";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Page } from "@/ui/Page";
import { Time } from "@/ui/Time";

import { useRead, useScope } from "../kit/calls";
import { useRemoval } from "../kit/Catalog";
import { List } from "../kit/List";
import { download, formatSize, useFileText } from "./files";
import { Upload } from "./Upload";
import { Versions } from "./Versions";

const useText = defineText({
  title: ["Resources", "资源文件"],
  about: [
    "Scripts, jars and queries. A task finds those that it names in its working folder.",
    "脚本、jar 包和查询文件。任务引用的文件会出现在其工作目录中。",
  ],
  none: ["No resources yet", "还没有资源文件"],
  upload: ["Upload", "上传"],
  replace: ["New version", "上传新版本"],
  versions: ["Versions", "历史版本"],
  path: ["Path", "路径"],
  loss: ["All its versions go with it.", "它的所有版本会一并删除。"],
});

export function Resources() {
  const [text, words, { ws }, removal, mayChange] = [
    useText(),
    useFileText(),
    useScope(),
    useRemoval(),
    useMay("developer"),
  ];
  const [uploading, setUploading] = useState<{ target?: Schemas["Resource"] }>();
  const [opened, open] = useState<string>();
  const resources = useRead(["settings"], [ws, "resources"], () =>
    all((query) => api.GET("/api/v1/workspaces/{ws}/resources", { params: { path: { ws }, query } })),
  );
  const remove = (path: string) =>
    answer(api.DELETE("/api/v1/workspaces/{ws}/resources/{path}", { params: { path: { ws, path } } }));
  return (
    <Page
      title={text.title}
      description={text.about}
      actions={
        mayChange && (
          <Button leftSection={<UploadIcon size={16} />} onClick={() => setUploading({})}>
            {text.upload}
          </Button>
        )
      }
    >
      <List
        query={resources}
        name={({ path }) => path}
        columns={[
          [
            text.path,
            ({ path, executable }) => (
              <Group gap="xs">
                {path}
                {executable && <Badge color="gray">{words.executable}</Badge>}
              </Group>
            ),
          ],
          [words.version, ({ version }) => `v${version}`],
          [words.size, ({ size }) => formatSize(size), "right"],
          [words.saved, (resource) => <Time at={resource.created_at} />],
        ]}
        actions={(target) => [
          download(words.download, ws, target),
          { label: text.versions, icon: FileClock, onClick: () => open(target.path) },
          mayChange && { label: text.replace, icon: UploadIcon, onClick: () => setUploading({ target }) },
          mayChange && removal({ name: target.path, loss: text.loss }, () => remove(target.path)),
        ]}
        empty={<Empty icon={FolderOpen} title={text.none} />}
      />
      {uploading && (
        <Upload existing={resources.data ?? []} {...uploading} onClose={() => setUploading(undefined)} />
      )}
      {opened && <Versions path={opened} onClose={() => open(undefined)} />}
    </Page>
  );
}
