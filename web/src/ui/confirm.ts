import { modals } from "@mantine/modals";
import { notifications } from "@mantine/notifications";
import type { ReactNode } from "react";

import { useCommonText } from "@/text";

interface Question {
  title: string;
  /** It is drawn outside the workspace, so it cannot use `useWorkspace` or `useMay`. */
  body?: ReactNode;
  /** The verb on the button. */
  action: string;
  destroys?: boolean;
  onConfirm: () => void;
}

export function useConfirm(): (question: Question) => void {
  const { cancel, close } = useCommonText();
  return ({ title, body, action, destroys, onConfirm }) =>
    modals.openConfirmModal({
      title,
      children: body,
      labels: { confirm: action, cancel },
      confirmProps: destroys ? { color: "red" } : {},
      closeButtonProps: { "aria-label": close },
      onConfirm,
    });
}

export function announce(message: string): void {
  notifications.show({ color: "teal", message });
}
