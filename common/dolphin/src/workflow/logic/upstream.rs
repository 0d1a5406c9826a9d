//! References to other workflows: codes there, names here.

use iruka_model::Name;
use iruka_model::spec::locate;

use super::{Reader, Writer};
use crate::{KnownWorkflow, Numbered, fit_name};

/// What a task says of another workflow. Only 1.x gives a name.
#[derive(Default)]
pub struct Mention<'a> {
    pub project: Option<i64>,
    pub code: Option<i64>,
    pub name: Option<&'a str>,
    pub project_name: Option<&'a str>,
}

pub enum Upstream<'a> {
    Itself,
    /// With its name as this workflow has to write it.
    Other(Name, Option<&'a KnownWorkflow>),
}

impl<'a> Reader<'a, '_> {
    pub(super) fn upstream(&self, mention: &Mention) -> Result<Upstream<'a>, String> {
        let (own, directory, home) = (&self.dag.definition, self.context.directory, self.context.workspace);
        let elsewhere = mention.project.filter(|&project| project != own.project_code).and_then(|project| {
            let known = directory.known_name(Numbered::Project, project).cloned();
            let named = || mention.project_name.map(|name| fit_name("workspace", name));
            known
                .or_else(named)
                .or_else(|| (own.project_code != 0).then(|| Numbered::Project.stand_in(project)))
        });
        let workspace = elsewhere.unwrap_or_else(|| home.into());
        let name = mention.name.map(|name| fit_name("workflow", name));
        let is_itself = match &name {
            Some(name) => *workspace == *home && *name == fit_name("workflow", &own.name),
            None => mention.code == Some(own.code),
        };
        if is_itself {
            return Ok(Upstream::Itself);
        }
        let named = name.as_ref().and_then(|name| directory.workflow_named(&workspace, name));
        // An id of 1.x is unique only in its installation, so a name beside it has the last word.
        let coded = || {
            let known = directory.workflow(&workspace, mention.code?)?;
            name.as_ref().is_none_or(|name| *name == known.name).then_some(known)
        };
        let known = named.or_else(coded);
        let (workspace, name) = match (known, name, mention.code) {
            (Some(known), ..) => (known.workspace.clone(), known.name.clone()),
            (None, Some(name), _) => (workspace, name),
            (None, None, Some(number)) => (workspace, directory.name(Numbered::Workflow, number)),
            (None, None, None) => return Err("it names no workflow".into()),
        };
        let reference = if *workspace == *home { name } else { format!("{workspace}/{name}").into() };
        Ok(Upstream::Other(reference, known))
    }
}

impl Writer<'_> {
    /// The codes of its project, of itself and of its `task`, which is 0 for none.
    pub(super) fn upstream(&self, reference: &str, task: Option<&Name>) -> (i64, i64, i64) {
        let (directory, home) = (self.context.directory, self.context.workspace);
        let (workspace, name) = locate(reference, home);
        let (code, task_code) = if (workspace, name) == (home, &*self.workflow.name) {
            (Some(self.code), task.and_then(|task| self.codes.get(&**task).copied()))
        } else {
            let known = directory.workflow_named(workspace, name);
            (known.map(|known| known.code), known.zip(task).and_then(|(known, task)| known.task_code(task)))
        };
        (
            directory.number(Numbered::Project, workspace),
            code.unwrap_or_else(|| directory.number(Numbered::Workflow, name)),
            task_code.or(task.map(|task| directory.number(Numbered::Task, task))).unwrap_or(0),
        )
    }
}
