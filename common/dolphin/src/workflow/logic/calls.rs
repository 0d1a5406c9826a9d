//! SUB_PROCESS and DYNAMIC.

use std::collections::HashSet;

use indexmap::IndexSet;
use iruka_model::spec::{Call, CallWithParams, Foreach, Item, Items, Task, TaskKind, Templates};
use iruka_model::validate::{is_literal, quoted};
use iruka_model::{Name, limits};
use serde::Deserialize;
use serde_json::{Value, json};

use super::upstream::{Mention, Upstream};
use super::{Reader, Writer};
use crate::kinds::locals::{self, is_output};
use crate::workflow::params::declared;
use crate::workflow::settings::id_in;
use crate::{Finding, Gravity, Release, lenient, text};

const USUAL_MAXIMUM: usize = 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
struct List {
    #[serde(deserialize_with = "lenient::text")]
    name: String,
    #[serde(deserialize_with = "lenient::text")]
    value: String,
    #[serde(deserialize_with = "lenient::text")]
    separator: String,
}

impl List {
    fn separator(&self) -> &str {
        if self.separator.is_empty() { "," } else { &self.separator }
    }
}

impl Reader<'_, '_> {
    fn callee(&self, index: usize) -> Result<Name, String> {
        let params = self.params(index);
        let mention = Mention {
            code: id_in(params, "workflowDefinitionCode").or(id_in(params, "processDefinitionCode")),
            ..Mention::default()
        };
        match self.upstream(&mention)? {
            Upstream::Itself => Err("it calls its own workflow".into()),
            Upstream::Other(name, _) => Ok(name),
        }
    }

    pub(super) fn sub_workflow(
        &mut self,
        index: usize,
        task: &mut Task,
        findings: &mut Vec<Finding>,
    ) -> Result<TaskKind, String> {
        let name = self.callee(index)?;
        let own = locals::read(self.params(index))?;
        task.passes_on = Some(locals::outputs(&own, findings)).filter(|outputs| !outputs.is_empty());
        // There the child sees the outputs so far. Here it sees what it is given.
        let mut params = Templates::new();
        if !self.outputs().is_empty() {
            let earlier = self.graph.upstream(index)?.into_iter().map(|task| self.graph.sources[task]);
            let outputs = earlier
                .flat_map(declared)
                .filter(|local| is_output(local) && iruka_expr::is_name(&local.prop));
            params.extend(outputs.map(|output| (output.prop.clone(), format!("${{{}}}", output.prop))));
        }
        for local in own.iter().filter(|local| !is_output(local) && !local.value.is_empty()) {
            let is_global = self.dag.definition.global_params.iter().any(|global| global.prop == local.prop);
            if !is_global && !params.contains_key(&local.prop) {
                let (name, value) = (quoted(&local.prop), quoted(&local.value));
                let message =
                    format!("the value {value} of {name} never reached the sub-workflow, and is left out");
                let finding = Finding::new(Gravity::Unsupported, message);
                findings.push(finding.mended_by("to pass it, write `workflow: {name: ..., params: ...}`"));
            }
        }
        if self.context.release <= Release::V1_3 && !self.dag.definition.global_params.is_empty() {
            let message =
                "where both workflows have a parameter, this one's value now wins over the sub-workflow's";
            findings.push(Finding::new(Gravity::Changed, message));
        }
        Ok(TaskKind::Workflow(match params.is_empty() {
            true => Call::Plain(name),
            false => Call::WithParams(Box::new(CallWithParams { name, params })),
        }))
    }

    pub(super) fn dynamic(
        &mut self,
        index: usize,
        task: &mut Task,
        findings: &mut Vec<Finding>,
    ) -> Result<TaskKind, String> {
        let params = self.params(index);
        let lists: Vec<List> = self.param(index, "listParameters")?;
        let filter = params.get("filterCondition").and_then(Value::as_str).unwrap_or_default();
        let most = id_in(params, "maxNumOfSubWorkflowInstances").map_or(USUAL_MAXIMUM, |most| most as usize);
        let are_fixed = lists.iter().all(|list| is_literal(&text::template(&list.value)));
        let items = match &lists[..] {
            [] => return Err("it has no `listParameters`".into()),
            _ if are_fixed => Items::Listed(combinations(&lists, filter, most, findings)),
            [list] if list.separator() == "," && filter.trim().is_empty() => {
                findings.push(Finding::new(
                    Gravity::Changed,
                    format!("its list is no longer cut at {most} items"),
                ));
                Items::Template(text::template(&list.value))
            }
            _ => return Err("a list made at run time must be the only one, with commas and no filter".into()),
        };
        task.params = locals::inputs(&locals::read(params)?, findings);
        let mut given = Templates::new();
        for List { name, .. } in &lists {
            let item = if lists.len() == 1 { "${item}".into() } else { format!("${{item.{name}}}") };
            given.insert(name.clone(), item);
            if self.dag.definition.global_params.iter().any(|global| global.prop == *name) {
                let message =
                    format!("the list {} now wins over the workflow's parameter of that name", quoted(name));
                findings.push(Finding::new(Gravity::Changed, message));
            }
        }
        if !self.graph.successors[index].is_empty() {
            let message =
                "it has no output `dynamic.out(...)`; each output of its children is a JSON array instead";
            findings.push(Finding::new(Gravity::Changed, message));
        }
        let parallel = id_in(params, "degreeOfParallelism").unwrap_or(1).min(limits::ITEMS.into()) as u32;
        let workflow = self.callee(index)?;
        Ok(TaskKind::Foreach(Box::new(Foreach { items, workflow, params: given, parallel: Some(parallel) })))
    }
}

fn combinations(lists: &[List], filter: &str, most: usize, findings: &mut Vec<Finding>) -> Vec<Item> {
    let left_out: HashSet<_> = filter.split(',').map(str::trim).chain([""]).collect();
    let values = |list: &List| {
        let kept =
            list.value.split(list.separator()).map(str::trim).filter(|value| !left_out.contains(value));
        kept.map(text::literal).collect()
    };
    let columns: Vec<Vec<String>> = lists.iter().map(values).collect();
    let count = columns.iter().fold(1usize, |count, column| count.saturating_mul(column.len()));
    let kept = count.min(most).min(limits::ITEMS as usize);
    if kept < count {
        findings.push(Finding::new(
            Gravity::Changed,
            format!("only the first {kept} of its combinations are kept"),
        ));
    }
    let item = |number| match &row(&columns, number)[..] {
        [only] => Item::Single((*only).clone()),
        row => Item::Fields(
            lists.iter().zip(row).map(|(list, &value)| (list.name.clone(), value.clone())).collect(),
        ),
    };
    (0..kept).map(item).collect()
}

/// One row of the product of the columns, of which the last changes fastest.
fn row(columns: &[Vec<String>], mut number: usize) -> Vec<&String> {
    let pick = |column| {
        let column: &Vec<String> = column;
        let value = &column[number % column.len()];
        number /= column.len();
        value
    };
    let mut row: Vec<_> = columns.iter().rev().map(pick).collect();
    row.reverse();
    row
}

impl Writer<'_> {
    pub(super) fn called(&self, workflow: &str) -> Value {
        let has_new_names = self.context.release >= Release::V3_3;
        let key = if has_new_names { "workflowDefinitionCode" } else { "processDefinitionCode" };
        json!({key: self.upstream(workflow, None).1})
    }

    pub(super) fn dynamic(&self, foreach: &Foreach) -> Option<Value> {
        let (values, most) = match &foreach.items {
            Items::Template(list)
                if foreach.params.values().eq(["${item}"]) && !list.starts_with(['[', '{']) =>
            {
                (vec![text::source(list)], limits::ITEMS as usize)
            }
            Items::Listed(items) => (lists_of(items, &foreach.params)?, items.len().max(1)),
            Items::Template(_) => return None,
        };
        let list = |(name, value)| json!({"name": name, "value": value, "separator": ","});
        let mut params = self.called(&foreach.workflow);
        params["maxNumOfSubWorkflowInstances"] = most.into();
        params["degreeOfParallelism"] = foreach.parallel.unwrap_or(16).into();
        params["filterCondition"] = "".into();
        params["listParameters"] = foreach.params.keys().zip(values).map(list).collect();
        Some(params)
    }
}

/// A list for each parameter, if the items are the first rows of their product.
fn lists_of(items: &[Item], params: &Templates) -> Option<Vec<String>> {
    fn value<'a>(item: &'a Item, template: &str) -> Option<&'a String> {
        let value = match item {
            Item::Single(value) if template == "${item}" => value,
            Item::Fields(fields) => fields.get(template.strip_prefix("${item.")?.strip_suffix('}')?)?,
            _ => return None,
        };
        Some(value).filter(|value| !value.contains(',') && !value.is_empty() && value.trim() == *value)
    }
    let rows = items.iter().map(|item| params.values().map(|template| value(item, template)).collect());
    let rows: Vec<Vec<_>> = rows.collect::<Option<_>>()?;
    let column =
        |at: usize| rows.iter().map(|row| row[at]).collect::<IndexSet<_>>().into_iter().cloned().collect();
    let columns: Vec<Vec<String>> = (0..params.len()).map(column).collect();
    let count = columns.iter().fold(1usize, |count, column| count.saturating_mul(column.len()));
    let is_product = !columns.is_empty()
        && rows.len() <= count
        && rows.iter().enumerate().all(|(number, given)| *given == row(&columns, number));
    is_product.then(|| columns.iter().map(|column| text::source(&column.join(","))).collect())
}
