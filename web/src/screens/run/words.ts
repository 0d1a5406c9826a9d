import { defineText } from "@/text";

/** Each follows the word for waiting. */
export const useWaitText = defineText({
  slot: [" for a slot", " · 槽位"],
  time: [" for its time", " · 定时"],
  resume: [" to resume", " · 待恢复"],
  approval: [" for approval", " · 待审批"],
  dependency: [" for upstream", " · 依赖"],
});

export const useLinkText = defineText({
  if: ["if", "条件"],
  failure: ["on failure", "失败时"],
  done: ["always", "总是"],
});
