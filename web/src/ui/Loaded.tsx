import { Button, Center, Loader } from "@mantine/core";
import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";

import { ApiError } from "@/api/client";
import { defineText, useCommonText } from "@/text";

import { Empty } from "./Empty";

const useText = defineText({
  failed: ["This could not be shown", "无法显示此内容"],
});

export function Waiting() {
  return (
    <Center py={48} role="status" aria-label={useCommonText().loading}>
      <Loader size="sm" />
    </Center>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => void }) {
  const [text, common] = [useText(), useCommonText()];
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title={text.failed} hint={error.message}>
        {retry && (
          <Button variant="default" onClick={retry}>
            {common.tryAgain}
          </Button>
        )}
      </Empty>
    </div>
  );
}

interface Props<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown };
  /** Shown in the place of an empty list. */
  empty?: ReactNode;
  children: (data: T) => ReactNode;
}

/** What was read stays on screen through an outage, but not once the server has refused it. */
export function Loaded<T>({ query: { data, error, refetch }, empty, children }: Props<T>) {
  const isRefused = error instanceof ApiError && error.status < 500;
  if (error && (data === undefined || isRefused))
    return <Failure error={error} retry={() => void refetch()} />;
  if (data === undefined) return <Waiting />;
  return empty && Array.isArray(data) && data.length === 0 ? empty : children(data);
}
