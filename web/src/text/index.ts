import { language } from "@/app/preferences";

type Pair = readonly [english: string, chinese: string];
type Entry = Pair | ((...values: never[]) => Pair);
type Text<T> = {
  [Key in keyof T]: T[Key] extends (...values: infer Values) => Pair ? (...values: Values) => string : string;
};

/**
 * Gives a hook for a component's texts. Both languages stand side by side, so neither can be missing:
 *
 *     const useText = defineText({ title: ["Runs", "运行"], more: (count: number) => [`${count} more`, `还有 ${count} 个`] });
 */
export function defineText<T extends Record<string, Entry>>(entries: T): () => Text<T> {
  const pick = (side: 0 | 1) =>
    Object.fromEntries(
      Object.entries(entries).map(([key, entry]) => [
        key,
        typeof entry === "function" ? (...values: never[]) => entry(...values)[side] : entry[side],
      ]),
    ) as Text<T>;
  const [english, chinese] = [pick(0), pick(1)];
  return function useText() {
    return language.useValue() === "zh" ? chinese : english;
  };
}

export function useLocale(): "en" | "zh-CN" {
  return language.useValue() === "zh" ? "zh-CN" : "en";
}

export const useCommonText = defineText({
  cancel: ["Cancel", "取消"],
  close: ["Close", "关闭"],
  save: ["Save", "保存"],
  create: ["Create", "创建"],
  edit: ["Edit", "编辑"],
  delete: ["Delete", "删除"],
  name: ["Name", "名称"],
  search: ["Search", "搜索"],
  actions: ["Actions", "操作"],
  loading: ["Loading", "加载中"],
  loadMore: ["Load more", "加载更多"],
  tryAgain: ["Try again", "重试"],
  workflow: ["Workflow", "工作流"],
  run: ["Run", "运行"],
  task: ["Task", "任务"],
  state: ["State", "状态"],
  duration: ["Duration", "耗时"],
  plannedAt: ["Planned for", "计划时间"],
  startedAt: ["Started", "开始时间"],
});
