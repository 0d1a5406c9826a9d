//! Definitions of 1.2 and 1.3: one JSON text with every task, beside a few columns.

use std::collections::{BTreeSet, HashMap};

use iruka_model::spec::Task;
use serde::Deserialize;
use serde_json::Value;

use super::legacy_task::{Names, Node, Surroundings};
use super::{Export, drawn_code, project_code, workflow_code};
use crate::dag::{Definition, Location, Object, Property, Relation, Schedule};
use crate::lenient::{embedded, embedded_in, number, optional_number, optional_text, word};
use crate::{Dag, Finding, Gravity, Numbered, Release, fit_name};

/// An entry of an export, a row of the table, or a REST reply's, once [`plain_keys`] has made them alike.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Row {
    #[serde(deserialize_with = "optional_number")]
    id: Option<i64>,
    #[serde(deserialize_with = "optional_text")]
    name: Option<String>,
    #[serde(alias = "desc", deserialize_with = "optional_text")]
    description: Option<String>,
    #[serde(rename = "projectid", deserialize_with = "optional_number")]
    project_id: Option<i64>,
    #[serde(rename = "projectname", deserialize_with = "optional_text")]
    project_name: Option<String>,
    #[serde(rename = "userid", deserialize_with = "optional_number")]
    user_id: Option<i64>,
    #[serde(rename = "username", deserialize_with = "optional_text")]
    user_name: Option<String>,
    #[serde(rename = "releasestate", deserialize_with = "word")]
    release_state: Option<String>,
    #[serde(deserialize_with = "word")]
    flag: Option<String>,
    #[serde(rename = "globalparams", deserialize_with = "embedded")]
    global_params: Vec<Property>,
    #[serde(deserialize_with = "embedded")]
    locations: HashMap<String, Location>,
    #[serde(deserialize_with = "optional_text")]
    receivers: Option<String>,
    #[serde(rename = "receiverscc", deserialize_with = "optional_text")]
    receivers_cc: Option<String>,
    #[serde(deserialize_with = "number")]
    timeout: i64,
    #[serde(rename = "tenantid", deserialize_with = "optional_number")]
    tenant_id: Option<i64>,
    #[serde(rename = "tenantcode", deserialize_with = "optional_text")]
    tenant_code: Option<String>,
    #[serde(rename = "resourceids", deserialize_with = "optional_text")]
    resource_ids: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Content {
    tasks: Vec<Value>,
    #[serde(deserialize_with = "embedded")]
    global_params: Vec<Property>,
    #[serde(deserialize_with = "number")]
    timeout: i64,
    #[serde(deserialize_with = "optional_number")]
    tenant_id: Option<i64>,
}

/// Splits one definition of 1.x into tasks and relations. `row` is an entry of an export, a row of
/// `t_ds_process_definition`, one from the REST API, or a bare `process_definition_json`, which gets `name`.
pub fn upgrade(mut row: Object, name: &str) -> Result<Export, String> {
    let mut names = Names::new();
    let schedule = schedule(&mut row, &mut names).map_err(|why| format!("in the schedule: {why}"))?;
    let mut columns = plain_keys(row);
    let called = columns.get("name").and_then(Value::as_str).unwrap_or(name).to_owned();
    let in_workflow = |why: String| format!("in the workflow `{called}`: {why}");
    let content = match columns.shift_remove("json") {
        Some(json) => embedded_in(json),
        None => embedded_in(Object::from_iter(columns.shift_remove_entry("tasks")).into()),
    };
    let content = content.map_err(|why| in_workflow(format!("in its definition's JSON: {why}")))?;
    let row = serde_json::from_value(columns.into()).map_err(|why| in_workflow(why.to_string()))?;
    split(row, content, name, schedule, names).map_err(in_workflow)
}

/// `processDefinitionName` and `name` become one key, as do `release_state` and `releaseState`.
fn plain_keys(row: Object) -> Object {
    let plain = |key: String| {
        let key = key.replace('_', "").to_ascii_lowercase();
        key.strip_prefix("processdefinition").unwrap_or(&key).to_owned()
    };
    row.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (plain(key), value)).collect()
}

/// An export has it as `scheduleCrontab` and so on.
fn schedule(row: &mut Object, names: &mut Names) -> serde_json::Result<Option<Schedule>> {
    let mut keys: Object = embedded_in(row.shift_remove("schedule").unwrap_or_default())?;
    for (key, value) in &*row {
        if let Some((first, rest)) = key.strip_prefix("schedule").and_then(|key| key.split_at_checked(1)) {
            keys.entry(first.to_ascii_lowercase() + rest).or_insert_with(|| value.clone());
        }
    }
    let mut schedule: Schedule = serde_json::from_value(keys.into())?;
    let named = |key| schedule.rest.get(key).and_then(Value::as_str).filter(|name| !name.is_empty());
    schedule.worker_group = schedule.worker_group.or(named("workerGroupName").map(str::to_owned));
    if let Some(name) = named("warningGroupName") {
        let id = schedule.warning_group_id.filter(|&id| id > 0).unwrap_or_else(|| drawn_code(&name));
        names.insert((Numbered::AlertGroup, id, fit_name("alert channel", name)));
        schedule.warning_group_id = Some(id);
    }
    Ok(Some(schedule).filter(|schedule| !schedule.crontab.trim().is_empty()))
}

fn split(
    mut row: Row,
    mut content: Content,
    name: &str,
    schedule: Option<Schedule>,
    mut names: Names,
) -> Result<Export, String> {
    let mut locations = std::mem::take(&mut row.locations);
    let (project_id, resource_ids) = (row.project_id, row.resource_ids.clone());
    let nodes = std::mem::take(&mut content.tasks).into_iter().enumerate().map(|(index, node)| {
        let called =
            node["name"].as_str().map_or_else(|| (index + 1).to_string(), |name| format!("`{name}`"));
        serde_json::from_value(node).map_err(|why| format!("in task {called}: {why}"))
    });
    let nodes: Vec<Node> = nodes.collect::<Result<_, _>>()?;
    let mut dag = Dag { definition: definition(row, content, name), schedule, ..Dag::default() };
    let Definition { code, project_code, .. } = dag.definition;
    if let Some(project) = &dag.definition.project_name {
        names.insert((Numbered::Project, project_code, fit_name("workspace", project)));
    }

    let mut codes = HashMap::new();
    for node in &nodes {
        if codes.insert(node.name.clone(), Task::default().code_in(code, &node.name)).is_some() {
            return Err(format!("two tasks are named `{}`, and this release links tasks by name", node.name));
        }
    }
    let is_1_2 = nodes.iter().any(Node::is_of_1_2);
    let findings = unused_resources(resource_ids.as_deref().unwrap_or_default(), &nodes);
    let surroundings = Surroundings { codes: &codes, project_id, project_code };
    for node in nodes {
        let post_task_code = codes[&node.name];
        let mut earlier = node.predecessors(&codes)?;
        if earlier.is_empty() {
            earlier.push(0);
        }
        let relation = |pre_task_code| Relation { pre_task_code, post_task_code, rest: Object::new() };
        dag.relations.extend(earlier.into_iter().map(relation));
        let location = locations.remove(&node.id);
        dag.definition.locations.extend(location.map(|at| Location { task_code: post_task_code, ..at }));
        dag.tasks.push(node.upgrade(&surroundings, &mut names));
    }
    let release = if is_1_2 { Release::V1_2 } else { Release::V1_3 };
    Ok(Export { dag, release, names: names.into_iter().collect(), findings })
}

fn definition(row: Row, content: Content, name: &str) -> Definition {
    let name = row.name.filter(|name| !name.is_empty()).unwrap_or_else(|| name.to_owned());
    let project_name = row.project_name.filter(|name| !name.is_empty());
    let is_off = |state: &Option<String>| matches!(state.as_deref(), Some("0" | "OFFLINE" | "NO" | "FALSE"));
    let state = if is_off(&row.release_state) || is_off(&row.flag) { "OFFLINE" } else { "ONLINE" };
    let rest = [
        ("id", row.id.map(Value::from)),
        ("userId", row.user_id.map(Value::from)),
        ("tenantId", content.tenant_id.or(row.tenant_id).map(Value::from)),
        ("receivers", row.receivers.map(Value::from)),
        ("receiversCc", row.receivers_cc.map(Value::from)),
        ("resourceIds", row.resource_ids.map(Value::from)),
    ];
    Definition {
        code: row.id.map_or_else(|| drawn_code(&(&project_name, &name)), workflow_code),
        name,
        description: row.description,
        project_code: project_name.as_deref().map(project_code).or(row.project_id).unwrap_or_default(),
        project_name,
        user_name: row.user_name,
        release_state: Some(state.into()),
        timeout: if content.timeout > 0 { content.timeout } else { row.timeout },
        tenant_code: row.tenant_code,
        global_params: if content.global_params.is_empty() {
            row.global_params
        } else {
            content.global_params
        },
        rest: rest.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
        ..Definition::default()
    }
}

/// The column repeats what the tasks say, unless somebody has edited one of the two.
fn unused_resources(column: &str, nodes: &[Node]) -> Vec<Finding> {
    let used: BTreeSet<i64> = nodes.iter().flat_map(Node::resource_ids).collect();
    let listed = column.split(',').filter_map(|id| id.trim().parse().ok());
    let report = |id| format!("the resource {id} is listed for the workflow, but no task uses it");
    listed.filter(|id| !used.contains(id)).map(|id| Finding::new(Gravity::Unsupported, report(id))).collect()
}
