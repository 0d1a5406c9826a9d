import { Select, type SelectProps } from "@mantine/core";
import { useState } from "react";

import { defineText } from "@/text";

const useText = defineText({ none: ["No such task", "没有这个任务"] });

const MOST_OFFERED = 50;

interface Props extends Pick<SelectProps, "size" | "ml" | "w" | "leftSection"> {
  label: string;
  /** Only asked while the list is open, since there may be thousands. */
  names: () => string[];
  onPick: (name: string) => void;
}

export function TaskPicker({ label, names, onPick, ...looks }: Props) {
  const [search, setSearch] = useState("");
  const [isOpen, setOpen] = useState(false);
  return (
    <Select
      {...looks}
      aria-label={label}
      placeholder={label}
      nothingFoundMessage={useText().none}
      searchable
      selectFirstOptionOnChange
      limit={MOST_OFFERED}
      data={isOpen ? names() : []}
      value={null}
      searchValue={search}
      onSearchChange={setSearch}
      onDropdownOpen={() => setOpen(true)}
      onDropdownClose={() => setOpen(false)}
      onChange={(name) => name !== null && onPick(name)}
    />
  );
}
