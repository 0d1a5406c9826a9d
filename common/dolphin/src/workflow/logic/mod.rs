//! The tasks that the engine runs, each way.

mod branches;
mod calls;
mod dependent;
mod edges;
mod groups;
mod heads;
mod upstream;

use std::cell::OnceCell;
use std::collections::HashMap;

use iruka_model::Name;
use iruka_model::spec::{Task, TaskKind, Workflow};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::graph::Graph;
use super::params::declared;
use crate::dag::{Object, Property, TaskDefinition};
use crate::kinds::locals::{self, is_output};
use crate::lenient::embedded_in;
use crate::{Context, Dag, Finding, Release};
pub use edges::guard_edges;
pub use heads::close_bypasses;

pub struct Reader<'a, 'g> {
    dag: &'a Dag,
    pub graph: &'a mut Graph<'g>,
    context: Context<'a>,
    outputs: OnceCell<HashMap<String, Property>>,
}

impl<'a, 'g> Reader<'a, 'g> {
    pub fn new(dag: &'a Dag, graph: &'a mut Graph<'g>, context: Context<'a>) -> Self {
        Self { dag, graph, context, outputs: OnceCell::new() }
    }

    /// `None` if a worker runs its type. An error is why it cannot run.
    pub fn read(
        &mut self,
        index: usize,
        task: &mut Task,
        findings: &mut Vec<Finding>,
    ) -> Option<Result<(), String>> {
        let kind = match &*self.graph.sources[index].task_type.trim().to_ascii_uppercase() {
            "CONDITIONS" => self.condition(index, findings).map(Some),
            "SWITCH" => self.switch(index, task, findings).map(Some),
            "DEPENDENT" => self.dependent(index, findings),
            "SUB_PROCESS" | "SUB_WORKFLOW" => self.sub_workflow(index, task, findings).map(Some),
            "DYNAMIC" => self.dynamic(index, task, findings).map(Some),
            super::OWN_KIND => {
                Err("it stands for a kind of task that only Iruka's own files can hold".into())
            }
            _ => return None,
        };
        Some(kind.map(|kind| task.kind = kind))
    }

    fn params(&self, index: usize) -> &'g Object {
        &self.graph.sources[index].task_params
    }

    fn param<T: DeserializeOwned + Default>(&self, index: usize, key: &str) -> Result<T, String> {
        let value = self.params(index).get(key).cloned().unwrap_or_default();
        embedded_in(value).map_err(|why| format!("its `{key}` cannot be read: {why}"))
    }

    /// What any task of the workflow declares as an output, by name.
    fn outputs(&self) -> &HashMap<String, Property> {
        self.outputs.get_or_init(|| {
            let all = self.dag.tasks.iter().flat_map(declared).filter(is_output);
            all.map(|output| (output.prop.clone(), output)).collect()
        })
    }
}

pub struct Writer<'a> {
    workflow: &'a Workflow,
    code: i64,
    codes: &'a HashMap<&'a str, i64>,
    context: Context<'a>,
    /// The tasks that follow each task whatever it chooses, if they are not among its branches.
    followers: OnceCell<HashMap<&'a Name, Vec<&'a Name>>>,
}

impl<'a> Writer<'a> {
    pub fn new(
        workflow: &'a Workflow,
        code: i64,
        codes: &'a HashMap<&'a str, i64>,
        context: Context<'a>,
    ) -> Self {
        Self { workflow, code, codes, context, followers: OnceCell::new() }
    }

    /// Fills in `taskType` and `taskParams`. `None` if DolphinScheduler cannot say it.
    pub fn write(&self, name: &Name, task: &Task, target: &mut TaskDefinition) -> Option<()> {
        let mut inputs = task.params.clone();
        let (kind, params) = match task.kind.as_ref()? {
            TaskKind::Condition(condition) => ("CONDITIONS", self.condition(name, condition)?),
            TaskKind::Switch(switch) => ("SWITCH", self.switch(name, switch)?),
            TaskKind::Depends(depends) => ("DEPENDENT", self.dependent(depends)?),
            TaskKind::Foreach(foreach) => ("DYNAMIC", self.dynamic(foreach)?),
            kind @ TaskKind::Workflow(_) => {
                let callee = kind.callee()?;
                inputs.extend(callee.params.cloned().unwrap_or_default());
                let has_new_names = self.context.release >= Release::V3_3;
                (if has_new_names { "SUB_WORKFLOW" } else { "SUB_PROCESS" }, self.called(callee.workflow))
            }
            _ => return None,
        };
        let Value::Object(mut params) = params else { return None };
        let locals = locals::write(&inputs, task.passes_on.as_ref());
        params.insert("localParams".into(), serde_json::to_value(locals).ok()?);
        params.insert("resourceList".into(), Value::Array(Vec::new()));
        (target.task_type, target.task_params) = (kind.into(), params);
        Some(())
    }
}
