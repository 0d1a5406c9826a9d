import type { Schemas } from "@/api/client";
import { defineText } from "@/text";

export const EVENTS = [
  "failure",
  "success",
  "slow",
  "deadline_at_risk",
  "deadline_missed",
  "worker_lost",
] as const satisfies Schemas["AlertEvent"][];

export const useAlertWords = defineText({
  failure: ["Failure", "失败"],
  success: ["Success", "成功"],
  slow: ["Slow", "运行过慢"],
  deadline_at_risk: ["Deadline at risk", "可能错过截止时间"],
  deadline_missed: ["Deadline missed", "已错过截止时间"],
  worker_lost: ["Worker lost", "工作节点失联"],
  email: ["E-mail", "邮件"],
  webhook: ["Webhook", "Webhook"],
  slack: ["Slack", "Slack"],
  dingtalk: ["DingTalk", "钉钉"],
  feishu: ["Feishu or Lark", "飞书"],
  wecom: ["WeCom", "企业微信"],
  telegram: ["Telegram", "Telegram"],
  pagerduty: ["PagerDuty", "PagerDuty"],
  workflow: ["Starts a workflow", "启动工作流"],
});
