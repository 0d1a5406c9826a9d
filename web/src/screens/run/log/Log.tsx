import { ActionIcon, Group, Slider, Text, Tooltip } from "@mantine/core";
import { useDocumentVisibility } from "@mantine/hooks";
import { ChevronsDown, ChevronsUp, Download, ScrollText } from "lucide-react";
import { useEffect, useState, useSyncExternalStore } from "react";

import { ApiError, type Schemas } from "@/api/client";
import { defineText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";

import { IconButton } from "../IconButton";
import classes from "./Log.module.css";
import { LogLines } from "./LogLines";
import { LogReader } from "./reader";
import { useSearch } from "./search";
import { SearchBox } from "./SearchBox";
import { logUrl } from "./source";

const useText = defineText({
  log: (attempt: number) => [`Log of attempt ${attempt}`, `第 ${attempt} 次尝试的日志`],
  start: ["Go to the start", "跳到开头"],
  follow: ["Follow the end", "跟随末尾"],
  position: ["Position in the log", "日志位置"],
  download: ["Download the log", "下载日志"],
  silent: ["Nothing written yet", "暂无输出"],
  empty: ["This attempt wrote nothing", "此次尝试没有输出"],
  broken: ["The server does not answer", "服务器没有响应"],
});

interface Props {
  run: number;
  task: string;
  attempt: Schemas["Attempt"];
}

/** Give it a `key`: it shows one attempt for all its life. */
export function Log({ run, task, attempt }: Props) {
  const [text, url, isLive] = [useText(), logUrl(run, task, attempt.number), attempt.state === "running"];
  const [reader] = useState(() => new LogReader(url));
  const view = useSyncExternalStore(reader.subscribe, reader.view);
  const isShown = useDocumentVisibility() !== "hidden";
  useEffect(() => {
    if (isShown && reader.view().follows) reader.follow();
    return () => reader.rest();
  }, [reader, isShown]);

  const [words, setWords] = useState("");
  const [round, setRound] = useState(0);
  const search = useSearch(url, words, round);
  const [chosen, choose] = useState({ pattern: search.pattern, index: 0 });
  const index = chosen.pattern === search.pattern ? chosen.index : 0;
  const current = search.matches[index];
  useEffect(() => {
    if (current !== undefined) reader.jump(current);
  }, [reader, current, chosen]);
  const [isStale, setStale] = useState(isLive);
  function step(by: 1 | -1) {
    const count = search.matches.length;
    // The log may have grown since it was searched.
    if ((isStale || search.error) && search.status === "done" && index + by >= count) {
      setRound(round + 1);
      setStale(isLive);
    }
    if (count > 0) choose({ pattern: search.pattern, index: (index + by + count) % count });
  }

  const [position, setPosition] = useState(0);
  const [dragged, setDragged] = useState<number>();
  const size = Math.max(view.size, attempt.log_bytes);
  const isPartial = view.piece && view.piece.bytes.length < size;
  return (
    <div className={classes.log}>
      <Group gap="xs" px="sm" py={6} justify="space-between" className={classes.tools}>
        <SearchBox words={words} search={search} index={index} onWords={setWords} onStep={step} />
        <Group gap={4} wrap="nowrap">
          {view.error && view.piece && (
            <Text role="alert" size="xs" c="red" mr="xs">
              {view.error instanceof ApiError ? view.error.message : text.broken}
            </Text>
          )}
          {isPartial && (
            <Slider
              w={160}
              mr="xs"
              size="sm"
              thumbLabel={text.position}
              label={(percent) => `${percent}%`}
              value={dragged ?? (view.follows ? 100 : Math.round((100 * position) / size))}
              onChange={setDragged}
              onChangeEnd={(percent) => {
                setDragged(undefined);
                if (percent === 100) reader.follow();
                else reader.jump(Math.floor((size * percent) / 100));
              }}
            />
          )}
          <IconButton icon={ChevronsUp} label={text.start} onClick={() => reader.jump(0)} />
          <IconButton
            icon={ChevronsDown}
            label={text.follow}
            pressed={view.follows}
            disabled={!view.piece}
            onClick={() => (view.follows ? reader.unfollow() : reader.follow())}
          />
          <Tooltip label={text.download}>
            <ActionIcon
              component="a"
              href={url}
              download={`run-${run}-${task}-${attempt.number}.log`}
              variant="subtle"
              color="gray"
              aria-label={text.download}
            >
              <Download size={16} />
            </ActionIcon>
          </Tooltip>
        </Group>
      </Group>
      <Loaded query={{ data: view.piece, error: view.error ?? null, refetch: () => reader.follow() }}>
        {(piece) =>
          piece.bytes.length === 0 ? (
            <Empty compact icon={ScrollText} title={isLive ? text.silent : text.empty} />
          ) : (
            <LogLines
              label={text.log(attempt.number)}
              {...{ reader, view, piece, current }}
              pattern={search.pattern}
              onPosition={setPosition}
            />
          )
        }
      </Loaded>
    </div>
  );
}
