import { Button, Group, Modal, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useBlocker } from "react-router";

import { defineText, useCommonText } from "@/text";

import { BLANK, type Draft } from "./Draft";

const useText = defineText({
  title: ["Leave without saving?", "不保存就离开？"],
  kept: [
    "Your changes are not saved. This browser can keep them as a draft until you come back.",
    "修改尚未保存。可以作为草稿保留在此浏览器中，下次回来继续编辑。",
  ],
  lost: [
    "Your latest changes cannot be kept as a draft, and will be lost.",
    "最近的修改无法保留为草稿，离开后将丢失。",
  ],
  stay: ["Stay", "留在此页"],
  keep: ["Keep the draft and leave", "保留草稿并离开"],
  leave: ["Leave", "离开"],
  discard: ["Discard", "放弃修改"],
});

/** `hasLooseText` is for YAML that has not been read into the draft. */
export function LeaveGuard({ draft, hasLooseText }: { draft: Draft; hasLooseText: boolean }) {
  const [text, common] = [useText(), useCommonText()];
  const wouldLose = hasLooseText || !draft.state.isKept;
  const blocker = useBlocker(
    ({ currentLocation, nextLocation }) =>
      currentLocation.pathname !== nextLocation.pathname && (draft.state.isDirty || hasLooseText),
  );
  useWindowEvent("beforeunload", (event) => {
    if (wouldLose) event.preventDefault();
  });
  if (blocker.state !== "blocked") return null;
  const discard = () => {
    draft.restart(BLANK);
    blocker.proceed();
  };
  return (
    <Modal
      opened
      onClose={blocker.reset}
      title={text.title}
      size={480}
      closeButtonProps={{ "aria-label": common.close }}
    >
      <Text>{wouldLose ? text.lost : text.kept}</Text>
      <Group gap="xs" mt="lg">
        <Button variant="subtle" color="red" mr="auto" onClick={discard}>
          {text.discard}
        </Button>
        <Button variant="default" onClick={blocker.proceed}>
          {wouldLose ? text.leave : text.keep}
        </Button>
        <Button data-autofocus onClick={blocker.reset}>
          {text.stay}
        </Button>
      </Group>
    </Modal>
  );
}
