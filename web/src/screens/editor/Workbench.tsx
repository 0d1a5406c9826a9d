import { Paper } from "@mantine/core";
import { useEffect, useState } from "react";
import { useNavigate } from "react-router";

import type { Definition } from "@/api/definition";
import { paths } from "@/app/paths";
import { useMay, useWorkspace } from "@/app/session";
import { defineText } from "@/text";
import { Page } from "@/ui/Page";
import { StartDialog } from "@/ui/StartDialog";
import { WorkflowTabs } from "@/ui/WorkflowTabs";

import { Actions, Standing } from "./Actions";
import { Board } from "./canvas/Board";
import { Palette } from "./canvas/Palette";
import { Toolbar } from "./canvas/Toolbar";
import { ConflictDialog } from "./draft/ConflictDialog";
import { BLANK, type Draft, useDraftState } from "./draft/Draft";
import { LeaveGuard } from "./draft/LeaveGuard";
import { Notices } from "./draft/Notices";
import { useCheck } from "./draft/useCheck";
import { useSaving } from "./draft/useSaving";
import classes from "./Editor.module.css";
import { EdgeDialog } from "./forms/EdgeDialog";
import { textOf } from "./forms/json";
import { connect } from "./model/edits";
import { tasksOf } from "./model/graph";
import { Panel, type View } from "./panel/Panel";
import { Problems } from "./Problems";
import { useEditing } from "./useEditing";
import { useShortcuts } from "./useShortcuts";

const useText = defineText({ unnamed: ["New workflow", "新建工作流"] });

interface Props {
  /** Absent for a new workflow. */
  name: string | undefined;
  /** The latest that the server has. */
  saved: Definition | null;
  draft: Draft;
}

export function Workbench({ name, saved, draft }: Props) {
  const [text, navigate, { name: ws }, mayEdit] = [
    useText(),
    useNavigate(),
    useWorkspace(),
    useMay("developer"),
  ];
  const state = useDraftState(draft);
  const { workflow, version, isDirty } = state;
  const [view, setView] = useState<View>("form");
  const [dialog, setDialog] = useState<"conflict" | "test" | "normal">();
  const editing = useEditing(draft);
  const findings = useCheck(workflow, mayEdit);
  const { save, isSaving, movedTo, nameError } = useSaving({
    draft,
    name,
    onBadName() {
      setView("form");
      editing.select([]);
    },
    onConflict: () => setDialog("conflict"),
  });
  const hasLooseText = view === "unreadYaml";
  const readOnly = !mayEdit;
  const [called, link] = [textOf(workflow.name), editing.openLink];

  useEffect(() => {
    if (saved && saved.version > version && !isDirty && !isSaving && !hasLooseText) draft.restart(saved);
  }, [draft, saved, version, isDirty, isSaving, hasLooseText]);

  useEffect(() => {
    if (movedTo !== undefined && !dialog) void navigate(paths.workflow(ws, movedTo), { replace: true });
  }, [movedTo, dialog, navigate, ws]);

  function onSave() {
    if (!isSaving && draft.state.isDirty) void save();
  }

  useShortcuts({ draft, isOn: mayEdit && !dialog && !link, hasLooseText, onSave });

  const beside = (
    <>
      {name !== undefined && <WorkflowTabs name={name} active="workflow" />}
      <Standing state={state} />
    </>
  );
  const actions = (
    <Actions
      state={state}
      disabled={hasLooseText}
      isSaving={isSaving}
      onDiscard={() => draft.restart(saved ?? BLANK)}
      onStart={(as) => (called ? setDialog(as) : void save())}
      onSave={onSave}
    />
  );
  return (
    <Page title={name ?? (called || text.unnamed)} beside={beside} actions={actions} fills>
      {!isSaving && <Notices {...{ name, state, saved }} onCompare={() => setDialog("conflict")} />}
      <Paper className={classes.bench}>
        {/* An edit of the graph would replace the text that is being typed. */}
        {mayEdit && <Palette inert={hasLooseText} onAdd={editing.add} />}
        <div className={classes.middle} inert={hasLooseText}>
          <Toolbar {...{ draft, editing, readOnly }} />
          <Board {...{ workflow, findings, editing, readOnly }} />
          <Problems
            findings={findings}
            onShow={(task) =>
              task !== undefined && tasksOf(workflow).has(task) ? editing.show(task) : editing.select([])
            }
          />
        </div>
        <Panel
          {...{ workflow, editing, nameError, view, readOnly }}
          errors={findings.errors}
          asksName={version === 0 || called !== name}
          onView={setView}
        />
      </Paper>
      {link && (
        <EdgeDialog
          from={link.from}
          to={link.to}
          edge={link.entry}
          workflow={workflow}
          readOnly={readOnly}
          onSave={(entry) => {
            draft.edit((before) => connect(before, link.from, link.to, entry));
            editing.setOpenLink(undefined);
          }}
          onClose={() => editing.setOpenLink(undefined)}
        />
      )}
      {dialog === "conflict" && name !== undefined && (
        <ConflictDialog name={name} draft={draft} onClose={() => setDialog(undefined)} />
      )}
      {(dialog === "test" || dialog === "normal") && (
        <StartDialog
          workflow={called}
          test={dialog === "test"}
          draft={isDirty ? { definition: workflow, save } : undefined}
          onClose={() => setDialog((open) => (open === "conflict" ? open : undefined))}
        />
      )}
      <LeaveGuard draft={draft} hasLooseText={hasLooseText} />
    </Page>
  );
}
