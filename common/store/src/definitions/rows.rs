//! What a task row and an edge row say, apart from the versions that they belong to.

use iruka_model::reference::Reference;
use iruka_model::spec::{Edge, GuardedEdge, On, Otherwise, Position, Task, TaskSettings};
use iruka_model::{Duration, Name};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Result;
use crate::sql::{Row, json, unreadable};

/// Its fields are the table's columns.
#[derive(PartialEq, Serialize)]
pub struct TaskRow {
    pub name: Name,
    kind: Option<String>,
    description: Option<String>,
    enabled: Option<bool>,
    retries: Option<u32>,
    retry_delay_ms: Option<u64>,
    retry_backoff: Option<f64>,
    retry_on: Option<String>,
    delay_ms: Option<u64>,
    timeout_ms: Option<u64>,
    pool: Option<Name>,
    join_policy: Option<&'static str>,
    priority: Option<&'static str>,
    worker_group: Option<Name>,
    on_failure: Option<&'static str>,
    on_lost: Option<&'static str>,
    fail_fast: Option<bool>,
    warn_after_ms: Option<u64>,
    resources: Option<String>,
    environment: Option<Name>,
    cpu: Option<f64>,
    memory: Option<String>,
    repeat_until: Option<String>,
    params: Option<String>,
    env: Option<String>,
    kind_settings: Option<String>,
    passes_on: Option<String>,
    code: Option<i64>,
    position_x: Option<i32>,
    position_y: Option<i32>,
    dolphin_residue: Option<String>,
}

impl TaskRow {
    pub fn new(name: &Name, task: &Task) -> Self {
        // A kind is an object of one key, its name, so a new kind needs nothing here.
        let (kind, kind_settings) = match serde_json::to_value(&task.kind) {
            Ok(Value::Object(kind)) => kind.into_iter().next().map(|(name, own)| (name, json(&own))).unzip(),
            _ => (None, None),
        };
        let TaskSettings {
            retries,
            retry_delay,
            retry_backoff,
            retry_on,
            delay,
            timeout,
            pool,
            priority,
            worker_group,
            on_failure,
            on_lost,
            fail_fast,
            warn_after,
            resources,
            environment,
            cpu,
            memory,
        } = task.settings.clone();
        Self {
            name: name.clone(),
            kind,
            description: task.description.clone(),
            enabled: task.enabled,
            retries,
            retry_delay_ms: retry_delay.map(Duration::millis),
            retry_backoff,
            retry_on: retry_on.as_ref().map(json),
            delay_ms: delay.map(Duration::millis),
            pool,
            join_policy: task.join.map(Into::into),
            timeout_ms: timeout.map(Duration::millis),
            priority: priority.map(Into::into),
            worker_group,
            on_failure: on_failure.map(Into::into),
            on_lost: on_lost.map(Into::into),
            fail_fast,
            warn_after_ms: warn_after.map(Duration::millis),
            resources: resources.as_ref().map(json),
            environment,
            cpu,
            memory,
            repeat_until: task.until.as_ref().map(json),
            params: (!task.params.is_empty()).then(|| json(&task.params)),
            env: (!task.env.is_empty()).then(|| json(&task.env)),
            kind_settings,
            passes_on: task.passes_on.as_ref().map(json),
            code: task.code,
            position_x: task.position.map(|at| at.x),
            position_y: task.position.map(|at| at.y),
            dolphin_residue: task.dolphinscheduler.clone(),
        }
    }
}

/// The task without its edges.
pub fn task(row: &Row) -> Result<Task> {
    let kind = |name: String| {
        let tagged = Map::from_iter([(name, row.json("kind_settings")?)]);
        serde_json::from_value(tagged.into()).map_err(|error| unreadable("kind", error))
    };
    Ok(Task {
        description: row.get("description")?,
        after: Vec::new(),
        join: row.optional_word("join_policy")?,
        enabled: row.get("enabled")?,
        params: row.json_or_default("params")?,
        env: row.json_or_default("env")?,
        until: row.json_or_default("repeat_until")?,
        settings: TaskSettings {
            retries: row.optional_number("retries")?,
            retry_delay: row.optional_number("retry_delay_ms")?.map(Duration::from_millis),
            retry_backoff: row.get("retry_backoff")?,
            retry_on: row.json_or_default("retry_on")?,
            delay: row.optional_number("delay_ms")?.map(Duration::from_millis),
            pool: row.get::<Option<&str>>("pool")?.map(Name::from),
            timeout: row.optional_number("timeout_ms")?.map(Duration::from_millis),
            priority: row.optional_word("priority")?,
            worker_group: row.get::<Option<&str>>("worker_group")?.map(Name::from),
            on_failure: row.optional_word("on_failure")?,
            on_lost: row.optional_word("on_lost")?,
            fail_fast: row.get("fail_fast")?,
            warn_after: row.optional_number("warn_after_ms")?.map(Duration::from_millis),
            resources: row.json_or_default("resources")?,
            environment: row.get::<Option<&str>>("environment")?.map(Name::from),
            cpu: row.get("cpu")?,
            memory: row.get("memory")?,
        },
        kind: row.get::<Option<String>>("kind")?.map(kind).transpose()?,
        passes_on: row.json_or_default("passes_on")?,
        code: row.get("code")?,
        position: row
            .optional_number("position_x")?
            .zip(row.optional_number("position_y")?)
            .map(|(x, y)| Position { x, y }),
        dolphinscheduler: row.get("dolphin_residue")?,
    })
}

#[derive(PartialEq, Serialize)]
pub struct EdgeRow {
    pub to_task: Name,
    pub from_task: Name,
    position: u32,
    outcome: Option<On>,
    condition: Option<String>,
    otherwise: Option<Otherwise>,
}

impl EdgeRow {
    pub fn new(to_task: &Name, position: u32, edge: &Edge) -> Self {
        let guard = edge.guard();
        Self {
            to_task: to_task.clone(),
            from_task: edge.task().clone(),
            position,
            outcome: guard.and_then(|guard| guard.on),
            condition: guard.and_then(|guard| guard.condition.clone()),
            otherwise: guard.and_then(|guard| guard.otherwise),
        }
    }
}

pub fn edge(row: &Row) -> Result<Edge> {
    Ok(Edge::new(GuardedEdge {
        task: row.name("from_task")?,
        on: row.optional_word("outcome")?,
        condition: row.get("condition")?,
        otherwise: row.optional_word("otherwise")?,
    }))
}

pub fn reference(row: &Row) -> Result<Reference> {
    Ok(Reference { kind: row.word("kind")?, name: row.name("name")? })
}
