import { skipToken, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { answer, api, asText } from "@/api/client";
import { useWorkspace } from "@/app/session";

interface Upload {
  file: File;
  /** Read at once, since a browser refuses a file that has been saved again after it was chosen. */
  bytes: Promise<ArrayBuffer>;
  number: number;
}

let uploads = 0;

export type PlanFile = ReturnType<typeof usePlanFile>;

/** An uploaded plan file, and the `layers` that have been chosen from it. The server reads it, as for the CLI. */
export function usePlanFile() {
  const [upload, setUpload] = useState<Upload>();
  const [wanted, chooseDomains] = useState<string[]>();
  const [wantedLayers, chooseOnly] = useState<string[]>([]);
  const [wantedFirst, chooseFirstLayer] = useState<string | null>(null);

  const whole = useReading(upload, {});
  const offered = whole.data?.domains.map(({ name }) => name) ?? [];
  const domains = offered.filter((name) => wanted?.includes(name) ?? offered.length === 1);
  const written = new Set(whole.data?.domains.flatMap(({ layers }) => layers.map(({ name }) => name)));
  const only = wantedLayers.filter((name) => written.has(name));
  const chosen = useReading(domains.length > 0 ? upload : undefined, { domain: domains, layer: only });
  const ordered = chosen.data?.layers ?? [];
  const first = Math.max(
    0,
    ordered.findIndex(({ name }) => name === wantedFirst),
  );
  return {
    name: upload?.file.name,
    take: (file: File) => setUpload({ file, bytes: file.arrayBuffer(), number: (uploads += 1) }),
    isReading: whole.isLoading,
    error: whole.error ?? chosen.error,
    warnings: chosen.data?.warnings ?? [],
    offered,
    domains,
    chooseDomains,
    written: [...written],
    only,
    chooseOnly,
    layerNames: ordered.map(({ name }) => name),
    chooseFirstLayer,
    layers: ordered.slice(first),
  };
}

function useReading(upload: Upload | undefined, query: { domain?: string[]; layer?: string[] }) {
  const { name: ws } = useWorkspace();
  const params = { path: { ws }, query };
  return useQuery({
    queryKey: ["plan file", upload?.number, params],
    queryFn: upload
      ? async () =>
          answer(
            api.POST("/api/v1/workspaces/{ws}/plan-files", {
              ...asText,
              params,
              body: (await upload.bytes) as never,
            }),
          )
      : skipToken,
    staleTime: "static",
  });
}
