import { Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import { answer, api } from "@/api/client";
import { useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Loaded } from "@/ui/Loaded";

import classes from "./Diff.module.css";

const useText = defineText({ same: ["These versions say the same.", "这两个版本的内容相同。"] });

/** Lines of one sign in a row, so that a long diff is still few elements. */
function stretches(diff: string): string[][] {
  const found: string[][] = [];
  for (const line of diff
    .replace(/^--- .*\n\+\+\+ .*\n/, "")
    .trimEnd()
    .split("\n")) {
    const last = found.at(-1);
    if (last && last[0]?.[0] === line[0]) last.push(line);
    else found.push([line]);
  }
  return found;
}

/** From version 0, it shows the whole of `to`. */
export function Diff({ name, from, to }: { name: string; from: number; to: number }) {
  const [text, { name: ws }] = [useText(), useWorkspace()];
  const path = { ws, name };
  const diff = useQuery({
    queryKey: ["workflows", ws, "diff", name, from, to],
    async queryFn() {
      if (from > 0) {
        const params = { path, query: { from, to } };
        return (await answer(api.GET("/api/v1/workspaces/{ws}/workflows/{name}/diff", { params }))).text;
      }
      const yaml = await answer(
        api.GET("/api/v1/workspaces/{ws}/workflows/{name}", {
          params: { path, query: { version: to } },
          headers: { Accept: "application/yaml" },
          parseAs: "text",
        }),
      );
      return yaml.trimEnd().replace(/^/gm, " ");
    },
  });
  return (
    <Loaded query={diff}>
      {(shown) =>
        shown ? (
          <div className={classes.diff}>
            {stretches(shown).map((lines, index) => (
              <div key={index} data-sign={lines[0]?.[0]}>
                {lines.join("\n")}
              </div>
            ))}
          </div>
        ) : (
          <Text c="dimmed" p="md">
            {text.same}
          </Text>
        )
      }
    </Loaded>
  );
}
