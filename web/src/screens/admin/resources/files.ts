import { Download } from "lucide-react";

import type { Schemas } from "@/api/client";
import { defineText } from "@/text";

import type { RowAction } from "../kit/List";

export const useFileText = defineText({
  version: ["Version", "版本"],
  size: ["Size", "大小"],
  saved: ["Saved", "保存时间"],
  executable: ["Executable", "可执行"],
  download: ["Download", "下载"],
});

export function resourceUrl(ws: string, path: string): string {
  return `/api/v1/workspaces/${encodeURIComponent(ws)}/resources/${encodeURIComponent(path)}`;
}

export function download(label: string, ws: string, { path, version }: Schemas["Resource"]): RowAction {
  const href = `${resourceUrl(ws, path)}/content?version=${version}`;
  return { label, icon: Download, href, download: path.slice(path.lastIndexOf("/") + 1) };
}

export function formatSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}
