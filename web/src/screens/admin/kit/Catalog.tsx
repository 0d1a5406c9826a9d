import { Button, Text, TextInput } from "@mantine/core";
import { type LucideIcon, Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useSearchParams } from "react-router";

import { defineText, useCommonText } from "@/text";
import { useConfirm } from "@/ui/confirm";
import { Empty } from "@/ui/Empty";
import { Page } from "@/ui/Page";

import { type Read, useAct } from "./calls";
import { type Form, refusing } from "./form";
import { FormDialog } from "./FormDialog";
import { type Column, List, type RowAction } from "./List";

const useText = defineText({
  edit: (name: string) => [`Edit ${name}`, `编辑 ${name}`],
  taken: ["This name is in use", "该名称已存在"],
  ask: (verb: string, name: string) => [`${verb} ${name}?`, `${verb} ${name}？`],
  final: ["This cannot be undone.", "此操作无法撤销。"],
});

interface Props<T, Draft> {
  icon: LucideIcon;
  /** `loss` says what a deletion takes with it, and `remove` is the verb for that. */
  text: {
    title: string;
    about: string;
    add: string;
    none: string;
    loss?: string;
    remove?: string;
    name?: string;
  };
  query: Read<T[]>;
  name: (row: T) => string;
  /** Those after the name. */
  columns: Column<T>[];
  mayChange: boolean;
  isForeign?: (row: T) => boolean;
  actions?: (row: T) => (RowAction | false)[];
  /** The values of the form, for a row or for a new one. */
  draft: (row?: T) => Draft;
  fields: (form: Form<Draft & { name: string }>, row?: T) => ReactNode;
  /** Offered as a new one's name. */
  suggestions?: string[];
  save: (draft: Draft & { name: string }, row?: T) => Promise<unknown>;
  remove: (name: string) => Promise<unknown>;
  children?: ReactNode;
}

/** A section of named things, which are listed, made, edited and deleted. `?new=NAME` opens the form for one. */
export function Catalog<T, Draft>(props: Props<T, Draft>) {
  const { icon, text: own, query, name, mayChange, isForeign, suggestions } = props;
  const [text, common, removal, [search, setSearch]] = [
    useText(),
    useCommonText(),
    useRemoval(),
    useSearchParams(),
  ];
  const [editing, setEditing] = useState<{ row?: T } | undefined>(search.has("new") ? {} : undefined);
  const close = () => {
    setEditing(undefined);
    if (search.has("new")) setSearch({}, { replace: true });
  };
  const row = editing?.row;
  return (
    <Page
      title={own.title}
      description={own.about}
      actions={mayChange && <AddButton label={own.add} onClick={() => setEditing({})} />}
    >
      <List
        query={query}
        name={name}
        columns={[[own.name ?? common.name, name], ...props.columns]}
        empty={<Empty icon={icon} title={own.none} />}
        actions={(row) => [
          ...(props.actions?.(row) ?? []),
          ...(mayChange && !isForeign?.(row)
            ? [
                { label: common.edit, icon: Pencil, onClick: () => setEditing({ row }) },
                removal({ name: name(row), verb: own.remove, loss: own.loss }, () => props.remove(name(row))),
              ]
            : []),
        ]}
      />
      {editing && mayChange && query.data && (
        <FormDialog
          title={row ? text.edit(name(row)) : own.add}
          action={row ? common.save : common.create}
          initial={{ ...props.draft(row), name: row ? name(row) : (search.get("new") ?? "") }}
          submit={(draft) => props.save({ ...draft, name: draft.name.trim() }, row)}
          onClose={close}
        >
          {(form) => (
            <>
              {!row && (
                <NewName
                  label={own.name ?? common.name}
                  existing={query.data?.map(name) ?? []}
                  suggestions={suggestions}
                  {...form.value("name")}
                />
              )}
              {props.fields(form, row)}
            </>
          )}
        </FormDialog>
      )}
      {props.children}
    </Page>
  );
}

interface NewNameProps {
  label: string;
  existing: string[];
  suggestions?: string[];
  value: string;
  onChange: (value: string) => void;
}

/** Saving under a name that exists would replace what has it. */
function NewName({ label, existing, suggestions, value, onChange }: NewNameProps) {
  const text = useText();
  // As they were at first, so that a save that stopped half-way can be sent again.
  const [taken] = useState(existing);
  return (
    <>
      <TextInput
        label={label}
        required
        data-autofocus
        list="suggested-names"
        value={value}
        onChange={(event) => onChange(event.target.value)}
        {...refusing(taken.includes(value.trim()) && text.taken)}
      />
      <datalist id="suggested-names">
        {suggestions
          ?.filter((name) => !taken.includes(name))
          .map((name) => (
            <option key={name} value={name} />
          ))}
      </datalist>
    </>
  );
}

export function AddButton({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <Button leftSection={<Plus size={16} />} onClick={onClick}>
      {label}
    </Button>
  );
}

/** Gives the action of a row that asks first, and then removes. */
export function useRemoval() {
  const [text, common, confirm, act] = [useText(), useCommonText(), useConfirm(), useAct()];
  return (
    { name, verb = common.delete, loss = text.final }: { name: string; verb?: string; loss?: string },
    remove: () => Promise<unknown>,
  ): RowAction => ({
    label: verb,
    icon: Trash2,
    onClick: () =>
      confirm({
        title: text.ask(verb, name),
        body: <Text>{loss}</Text>,
        action: verb,
        destroys: true,
        onConfirm: () => act(remove),
      }),
  });
}
