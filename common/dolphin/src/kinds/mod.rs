//! The tasks that workers run, each way.

mod datax;
mod declared;
mod flink;
mod hadoop;
mod http;
mod java;
mod kubernetes;
mod language;
pub mod locals;
mod procedure;
mod reader;
mod resources;
mod scope;
mod scripts;
mod seatunnel;
mod spark;
mod sql;
mod sqoop;
mod statements;
mod writer;

use std::collections::HashSet;

use indexmap::IndexSet;
use iruka_model::Name;
use iruka_model::spec::{Task, TaskKind, Workflow};
use iruka_model::validate::quoted;
use serde_json::{Value, json};

use crate::dag::TaskDefinition;
use crate::{Context, Finding};
pub use declared::Declared;
use reader::Reader;
pub use resources::resource_path;
use scope::Scope;
use writer::Writer;

const OUTPUT_MARKER: &str = "{setValue(";

/// Gives `task` its kind, and all else that follows from `taskType` and `taskParams`. An error is why it cannot run.
pub fn read(
    source: &TaskDefinition,
    declared: &Declared,
    context: Context,
    task: &mut Task,
    findings: &mut Vec<Finding>,
) -> Result<(), String> {
    let read_kind = match &*source.task_type.trim().to_ascii_uppercase() {
        "SHELL" => scripts::read_shell,
        "PYTHON" => scripts::read_python,
        "REMOTESHELL" => scripts::read_remote_shell,
        "SQL" => sql::read,
        "PROCEDURE" => procedure::read,
        "HTTP" => http::read,
        "SPARK" => spark::read,
        "FLINK" => flink::read,
        "MR" => hadoop::read_mapreduce,
        "HIVECLI" => hadoop::read_hive,
        "DATAX" => datax::read,
        "SQOOP" => sqoop::read,
        "SEATUNNEL" => seatunnel::read,
        "JAVA" => java::read,
        "K8S" => kubernetes::read,
        _ => return Err(format!("Iruka has no task of the type {}", quoted(&source.task_type))),
    };
    let locals = locals::read(&source.task_params)?;
    // A task that cannot run is left as it was.
    let (mut draft, mut found) = (task.clone(), Vec::new());
    draft.params = locals::inputs(&locals, &mut found);
    let mut reader = Reader {
        name: &source.name,
        fields: source.task_params.clone(),
        context,
        locals: &locals,
        outputs: locals::outputs(&locals, &mut found),
        scope: Scope::new(declared, &locals),
        resources: Vec::new(),
        resource_ids: Vec::new(),
        task: &mut draft,
        findings: &mut found,
        reported_raw: HashSet::new(),
    };
    reader.pass_over(&["localParams", "localParametersMap", "resourceFilesList", "varPool", "varPoolMap"]);
    reader.read_resources()?;
    let kind = read_kind(&mut reader)?;
    reader.report_the_rest();

    let Reader { outputs, resources, .. } = reader;
    if !outputs.is_empty() || marked_outputs(&kind).next().is_some() {
        draft.passes_on = Some(outputs);
    }
    let resources = Vec::from_iter(IndexSet::<String>::from_iter(resources));
    draft.settings.resources = Some(resources).filter(|resources| !resources.is_empty());
    *task = Task { kind: Some(kind), ..draft };
    findings.append(&mut found);
    Ok(())
}

/// Fills in `taskType` and `taskParams`. `None` if DolphinScheduler has no such kind.
pub fn write(task: &Task, workflow: &Workflow, context: Context, target: &mut TaskDefinition) -> Option<()> {
    let kind = task.kind.as_ref()?;
    let mut writer = Writer {
        context,
        locals: locals::write(&task.params, task.passes_on.as_ref()),
        resources: task.policy(&workflow.defaults).resources.iter().map(String::as_str).collect(),
    };
    if task.passes_on.is_none() {
        let marked =
            IndexSet::<&str>::from_iter(marked_outputs(kind).filter(|name| iruka_expr::is_name(name)));
        writer.locals.extend(marked.into_iter().map(|name| locals::property(name, "OUT", String::new())));
    }
    let (task_type, fields) = match kind {
        TaskKind::Shell(script) => scripts::write("SHELL", script),
        TaskKind::Python(script) => scripts::write("PYTHON", script),
        TaskKind::Ssh(ssh) => scripts::write_remote_shell(ssh, &writer)?,
        TaskKind::Sql(sql) => sql::write(sql, &mut writer)?,
        TaskKind::Procedure(procedure) => procedure::write(procedure, &mut writer),
        TaskKind::Http(http) => http::write(&http.request())?,
        TaskKind::Spark(spark) => spark::write(spark, &mut writer),
        TaskKind::Flink(flink) => flink::write(flink)?,
        TaskKind::MapReduce(job) => hadoop::write_mapreduce(job),
        TaskKind::Hive(hive) => hadoop::write_hive(hive, &mut writer),
        TaskKind::DataX(datax) => datax::write(datax, &mut writer),
        TaskKind::Sqoop(sqoop) => sqoop::write(sqoop, &writer),
        TaskKind::SeaTunnel(job) => seatunnel::write(job, &mut writer),
        TaskKind::Java(java) => java::write(java, &mut writer)?,
        TaskKind::Kubernetes(job) => kubernetes::write(job),
        _ => return None,
    };
    let Value::Object(fields) = fields else { return None };
    target.task_type = task_type.to_owned();
    target.task_params.insert("localParams".to_owned(), json!(writer.locals));
    target
        .task_params
        .insert("resourceList".to_owned(), writer.resources.into_iter().map(resources::write).collect());
    target.task_params.extend(fields);
    Some(())
}

/// The name of a data source, with `_` for whatever a connection's name cannot have.
pub fn connection_name(name: &str) -> Name {
    let fit = |part: char| {
        if part == '-' || iruka_expr::is_name(part.encode_utf8(&mut [0; 4])) { part } else { '_' }
    };
    let name: String = name.trim().trim_matches('-').chars().map(fit).collect();
    name.into()
}

/// The outputs that its texts set with DolphinScheduler's marker.
fn marked_outputs(kind: &TaskKind) -> impl Iterator<Item = &str> {
    let markers = kind.templates().into_iter().flat_map(|template| template.split(OUTPUT_MARKER).skip(1));
    markers.map(|marker| marker.split('=').next().unwrap_or_default().trim())
}
