import { Alert, Autocomplete, Checkbox, FileInput } from "@mantine/core";
import { Info } from "lucide-react";

import { type Schemas, send } from "@/api/client";
import { defineText } from "@/text";

import { useScope } from "../kit/calls";
import { FormDialog } from "../kit/FormDialog";
import { resourceUrl, useFileText } from "./files";

const useText = defineText({
  upload: ["Upload", "上传"],
  replace: (path: string) => [`New version of ${path}`, `上传 ${path} 的新版本`],
  files: ["Files", "文件"],
  choose: ["Choose…", "选择文件…"],
  noFile: ["Choose a file first.", "请先选择文件。"],
  folder: ["Folder", "目录"],
  folderHint: ["Such as jobs/daily. Leave it empty for the top.", "如 jobs/daily，留空表示根目录。"],
  exist: (paths: string) => [
    `These exist, and get a new version: ${paths}`,
    `以下文件已存在，将保存为新版本：${paths}`,
  ],
  tooLarge: (name: string) => [`${name} is above the limit of 4 GiB.`, `${name} 超过了 4 GiB 的上限。`],
});

const LIMIT_BYTES = 4 * 2 ** 30;

interface Props {
  existing: Schemas["Resource"][];
  /** The one to save a new version of, whatever the chosen file is named. */
  target?: Schemas["Resource"];
  onClose: () => void;
}

export function Upload({ existing, target, onClose }: Props) {
  const [text, words, { ws }] = [useText(), useFileText(), useScope()];
  const byPath = new Map(existing.map((resource) => [resource.path, resource]));
  const folders = new Set(existing.map(({ path }) => path.split("/").slice(0, -1).join("/")).filter(Boolean));
  const pathOf = (folder: string, file: File) =>
    target?.path ?? [...folder.trim().split("/").filter(Boolean), file.name].join("/");
  return (
    <FormDialog
      title={target ? text.replace(target.path) : text.upload}
      action={text.upload}
      initial={{ files: [] as File[], folder: "", executable: target?.executable ?? false }}
      submit={async ({ files, folder, executable }) => {
        const large = files.find(({ size }) => size > LIMIT_BYTES);
        if (large || !files.length) throw new Error(large ? text.tooLarge(large.name) : text.noFile);
        for (const file of files) {
          const path = pathOf(folder, file);
          // One that is replaced among others keeps its bit.
          const isExecutable = executable || (!target && byPath.get(path)?.executable === true);
          await send(`${resourceUrl(ws, path)}?executable=${isExecutable}`, { method: "PUT", body: file });
        }
      }}
      onClose={onClose}
    >
      {(form) => {
        const { files, folder } = form.values;
        const replaced = files.map((file) => pathOf(folder, file)).filter((path) => byPath.has(path));
        const picker = {
          label: text.files,
          placeholder: text.choose,
          withAsterisk: true,
          "data-autofocus": true,
        };
        return (
          <>
            {target ? (
              <FileInput {...picker} onChange={(file) => form.value("files").onChange(file ? [file] : [])} />
            ) : (
              <>
                <FileInput {...picker} multiple {...form.value("files")} />
                <Autocomplete
                  label={text.folder}
                  description={text.folderHint}
                  limit={20}
                  data={[...folders]}
                  {...form.value("folder")}
                />
                {replaced.length > 0 && (
                  <Alert icon={<Info size={18} />}>{text.exist(replaced.join(", "))}</Alert>
                )}
              </>
            )}
            <Checkbox label={words.executable} {...form.check("executable")} />
          </>
        );
      }}
    </FormDialog>
  );
}
