import { Drawer, Stack } from "@mantine/core";
import type { ReactNode } from "react";

import { useCommonText } from "@/text";

import { useFocusBack } from "./focus";

/** What lies behind one row, beside its list. Open for as long as it is mounted. */
export function Details({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}) {
  useFocusBack();
  return (
    <Drawer
      opened
      position="right"
      size={820}
      title={title}
      onClose={onClose}
      closeButtonProps={{ "aria-label": useCommonText().close }}
    >
      <Stack>{children}</Stack>
    </Drawer>
  );
}
