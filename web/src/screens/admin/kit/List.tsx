import {
  ActionIcon,
  Button,
  Center,
  Group,
  Pagination,
  Paper,
  Table,
  TextInput,
  Tooltip,
} from "@mantine/core";
import { type LucideIcon, Search, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";

import { defineText, useCommonText } from "@/text";
import { Empty } from "@/ui/Empty";
import { Loaded } from "@/ui/Loaded";

import type { Read } from "./calls";

const useText = defineText({ noMatch: ["Nothing matches the search", "没有匹配的结果"] });

const PAGE_ROWS = 100;
const SEARCH_FROM_ROWS = 8;

export type Column<T> = [heading: string, cell: (row: T) => ReactNode, align?: "right"];

export type RowAction = { label: string; icon: LucideIcon } & (
  { onClick: () => void } | { href: string; download: string }
);

interface Props<T> {
  query: Read<T[]>;
  columns: Column<T>[];
  /** Names a row in the labels of its actions, and lets it be searched for. A history has none. */
  name?: (row: T) => string;
  actions?: (row: T) => (RowAction | false)[];
  filters?: ReactNode;
  empty: ReactNode;
}

export function List<T>({ query, filters, empty, ...table }: Props<T>) {
  const [text, common, { name }] = [useText(), useCommonText(), table];
  const [search, setSearch] = useState("");
  const isSearchable =
    name && !query.more && (search !== "" || (query.data?.length ?? 0) >= SEARCH_FROM_ROWS);
  const sought = search.trim().toLowerCase();
  return (
    <Paper style={{ overflowX: "auto" }}>
      {(filters || isSearchable) && (
        <Group gap="xs" px="md" py="xs" style={{ borderBottom: "1px solid var(--line)" }}>
          {isSearchable && (
            <TextInput
              type="search"
              aria-label={common.search}
              placeholder={common.search}
              leftSection={<Search size={14} />}
              value={search}
              onChange={(event) => setSearch(event.target.value)}
            />
          )}
          {filters}
        </Group>
      )}
      <Loaded query={query} empty={empty}>
        {(rows) => {
          const found = name ? rows.filter((row) => name(row).toLowerCase().includes(sought)) : rows;
          if (!found.length) return <Empty compact icon={SearchX} title={text.noMatch} />;
          return <Rows key={sought} rows={found} isPaged={Boolean(name)} {...table} />;
        }}
      </Loaded>
      {query.more && (
        <Center p="xs">
          <Button variant="subtle" onClick={query.more}>
            {common.loadMore}
          </Button>
        </Center>
      )}
    </Paper>
  );
}

type RowsProps<T> = Pick<Props<T>, "columns" | "name" | "actions"> & { rows: T[]; isPaged: boolean };

function Rows<T>({ rows, isPaged, columns, name, actions }: RowsProps<T>) {
  const common = useCommonText();
  const [chosenPage, setPage] = useState(1);
  const pages = isPaged ? Math.ceil(rows.length / PAGE_ROWS) : 1;
  const page = Math.min(chosenPage, pages);
  const shown = (isPaged ? rows.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS) : rows).map((row) => ({
    row,
    offered: actions?.(row).filter((action) => action !== false) ?? [],
  }));
  const hasActions = shown.some(({ offered }) => offered.length);
  return (
    <>
      <Table>
        <Table.Thead style={{ whiteSpace: "nowrap" }}>
          <Table.Tr>
            {columns.map(([heading, , align]) => (
              <Table.Th key={heading} ta={align}>
                {heading}
              </Table.Th>
            ))}
            {hasActions && <Table.Th w={0} aria-label={common.actions} />}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {shown.map(({ row, offered }, index) => (
            <Table.Tr key={index}>
              {columns.map(([heading, cell, align], column) => (
                <Table.Td key={heading} ta={align} fw={name && column === 0 ? 500 : undefined}>
                  {cell(row)}
                </Table.Td>
              ))}
              {hasActions && (
                <Table.Td py={0}>
                  <Group gap={2} justify="flex-end" wrap="nowrap">
                    {offered.map(({ label, icon: Icon, ...does }) => {
                      const look = {
                        variant: "subtle",
                        color: "gray",
                        "aria-label": `${label} ${name?.(row) ?? ""}`,
                        children: <Icon size={16} />,
                      };
                      return (
                        <Tooltip key={label} label={label}>
                          {"href" in does ? (
                            <ActionIcon component="a" {...look} {...does} />
                          ) : (
                            <ActionIcon {...look} {...does} />
                          )}
                        </Tooltip>
                      );
                    })}
                  </Group>
                </Table.Td>
              )}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {pages > 1 && (
        <Pagination p="sm" size="sm" withControls={false} total={pages} value={page} onChange={setPage} />
      )}
    </>
  );
}
