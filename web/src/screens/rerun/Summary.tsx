import { Group, Paper, Progress, Text } from "@mantine/core";

import { defineText } from "@/text";
import { LOOKS, StateIcon, useStateText } from "@/ui/State";

import { countAll, countDone, isToCome, statesOf, type Tally } from "./cells";

const useText = defineText({
  done: (done: number, all: number) => [`${done} of ${all} done`, `已完成 ${done} / ${all}`],
});

export function Summary({ tally }: { tally: Tally }) {
  const [text, names, all] = [useText(), useStateText(), countAll(tally)];
  // What is done fills the bar from the left.
  const states = statesOf(tally).sort(
    (one, other) => Number(other === "succeeded") - Number(one === "succeeded"),
  );
  return (
    <Paper px="md" py="sm">
      <Group gap="lg" mb="xs">
        <Text fw={600} mr="auto">
          {text.done(countDone(tally), all)}
        </Text>
        {states.map((state) => (
          <Group key={state} gap={6}>
            <StateIcon state={state} size={15} />
            {`${names[state]} ${tally[state]}`}
          </Group>
        ))}
      </Group>
      <Progress.Root aria-hidden>
        {states
          .filter((state) => !isToCome(state))
          .map((state) => (
            <Progress.Section key={state} value={(100 * tally[state]) / all} color={LOOKS[state].color} />
          ))}
      </Progress.Root>
    </Paper>
  );
}
