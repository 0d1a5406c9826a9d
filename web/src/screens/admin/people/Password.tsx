import { Button, Paper, PasswordInput, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";

import { answer, api } from "@/api/client";
import { defineText } from "@/text";
import { announce } from "@/ui/confirm";
import { Page } from "@/ui/Page";

import { refusing, useForm } from "../kit/form";
import { Refusal } from "../kit/FormDialog";

const useText = defineText({
  title: ["Password", "密码"],
  about: [
    "A change ends all your sessions, this one too. Your tokens stay.",
    "修改后你的所有会话（包括当前会话）都会结束，令牌不受影响。",
  ],
  current: ["Current password", "当前密码"],
  next: ["New password", "新密码"],
  length: ["8 characters or more.", "至少 8 个字符。"],
  again: ["New password again", "确认新密码"],
  differ: ["The two differ", "两次输入不一致"],
  change: ["Change the password", "修改密码"],
  changed: ["Changed. Sign in with the new password.", "已修改，请使用新密码登录。"],
});

export function Password() {
  const [text, form] = [useText(), useForm({ current: "", next: "", again: "" })];
  const { current, next, again } = form.values;
  const change = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/me/password", { body: { current, new: next } })),
    onSuccess: () => announce(text.changed),
    meta: { inline: true },
  });
  return (
    <Page title={text.title} description={text.about}>
      <Paper
        component="form"
        p="md"
        maw={440}
        onSubmit={(event) => {
          event.preventDefault();
          change.mutate();
        }}
      >
        <Stack>
          <PasswordInput
            label={text.current}
            required
            autoComplete="current-password"
            {...form.text("current")}
          />
          <PasswordInput
            label={text.next}
            description={text.length}
            required
            minLength={8}
            autoComplete="new-password"
            {...form.text("next")}
          />
          <PasswordInput
            label={text.again}
            required
            autoComplete="new-password"
            {...form.text("again")}
            {...refusing(again !== "" && again !== next && text.differ)}
          />
          <Refusal error={change.error} />
          <Button type="submit" mr="auto" loading={change.isPending}>
            {text.change}
          </Button>
        </Stack>
      </Paper>
    </Page>
  );
}
