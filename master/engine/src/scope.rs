//! What a template can see. Highest first: the start, the task, upstream outputs and the workflow, unless its
//! `precedence` orders those otherwise; then the workspace, and the built-in parameters.

use std::collections::BTreeMap;

use iruka_expr::{Context, RenderError};
use iruka_model::run::{RunRecord, TaskState};
use iruka_model::spec::{Param, ValueSource};
use iruka_model::{AttemptId, TaskIndex, Time, ValidWorkflow, Values, limits};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::catalog::Catalog;
use crate::run::Run;

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    catalog: &'a Catalog,
    now: Time,
    record: &'a RunRecord,
    workflow: &'a ValidWorkflow,
    /// Absent while the run's own parameters are being rendered.
    task: Option<(&'a Run, TaskIndex)>,
    /// The item of a `foreach`.
    item: Option<usize>,
    attempt: Option<AttemptId>,
    /// Of the attempt that an `until` judges.
    own_outputs: Option<&'a Values>,
}

/// A scope with the values of the names that one template uses.
struct Bound<'a> {
    scope: Scope<'a>,
    zone: std::cell::OnceCell<TimeZone>,
    known: BTreeMap<&'a str, Option<String>>,
}

impl<'a> Scope<'a> {
    pub fn of_run(
        catalog: &'a Catalog,
        now: Time,
        record: &'a RunRecord,
        workflow: &'a ValidWorkflow,
    ) -> Self {
        Self { catalog, now, record, workflow, task: None, item: None, attempt: None, own_outputs: None }
    }

    /// All the task's predecessors have ended.
    pub fn of_task(catalog: &'a Catalog, now: Time, run: &'a Run, task: TaskIndex) -> Self {
        Self { task: Some((run, task)), ..Self::of_run(catalog, now, &run.record, &run.workflow) }
    }

    pub fn with_item(self, item: usize) -> Self {
        Self { item: Some(item), ..self }
    }

    pub fn with_own_outputs(self, outputs: &'a Values) -> Self {
        Self { own_outputs: Some(outputs), ..self }
    }

    /// The run's parameters other than those of its start, each held against its declaration.
    pub fn run_params(self) -> Result<Values, String> {
        let (declared, start) = (&self.workflow.params, &self.record.start_params);
        let mut bound = self.bind(declared.keys().map(String::as_str).collect())?;
        let mut params = self.record.inherited_params.clone();
        for (name, param) in declared {
            let value = bound.known.remove(name.as_str()).flatten().unwrap_or_default();
            param.check(name, &value)?;
            params.insert(name.clone(), value);
        }
        params.retain(|name, _| !start.contains_key(name));
        Ok(params)
    }

    /// Each name, macro and expression that the task's templates use, with its value. `files` has the path
    /// and the uses of each resource that is one of them.
    pub fn values_for_worker(self, attempt: AttemptId, files: &[(&str, &'a str)]) -> Result<Values, String> {
        let (_, task) = self.task.expect("a task's scope");
        let environment = self.catalog.environment_of(self.record.workspace, &self.workflow.policy(task))?;
        let templates = || {
            self.workflow
                .task(task)
                .templates()
                .chain(environment.iter().flat_map(|(_, content)| content.templates()))
        };
        let wanted: Vec<_> =
            templates().chain(files.iter().map(|file| file.1)).flat_map(iruka_expr::references).collect();
        let mut bound = Self { attempt: Some(attempt), ..self }.bind(wanted.clone())?;
        let mut values = Values::new();
        for template in templates() {
            values.extend(
                iruka_expr::evaluate_parts(template, &bound, limits::VALUES_BYTES)
                    .map_err(|error| error.to_string())?,
            );
        }
        for (path, uses) in files {
            let parts = iruka_expr::evaluate_parts(uses, &bound, limits::VALUES_BYTES);
            values.extend(parts.map_err(|error| format!("resource `{path}`: {error}"))?);
        }
        values.extend(
            wanted.into_iter().filter_map(|name| Some((name.to_owned(), bound.known.remove(name)??))),
        );
        Ok(values)
    }

    pub fn render(self, template: &'a str) -> Result<String, String> {
        self.bind(iruka_expr::references(template).collect())?
            .render(template)
            .map_err(|error| error.to_string())
    }

    pub fn holds(self, condition: &'a str) -> Result<bool, String> {
        let bound = self.bind(iruka_expr::references(condition).collect())?;
        iruka_expr::holds(condition, &bound).map_err(|error| error.to_string())
    }

    /// Definitions may use each other; validation has ruled out circles.
    fn bind(self, mut unresolved: Vec<&'a str>) -> Result<Bound<'a>, String> {
        let mut bound = Bound { scope: self, zone: Default::default(), known: BTreeMap::new() };
        let mut bytes = 0;
        while let Some(name) = unresolved.pop() {
            if bound.known.contains_key(name) {
                continue;
            }
            let value = match (self.above(name), self.definition(name)) {
                (Some(value), _) => Some(value),
                (None, None) => bound.below(name),
                (None, Some(definition)) => {
                    let is_missing = |used: &&str| *used != name && !bound.known.contains_key(used);
                    let missing: Vec<_> = iruka_expr::references(definition).filter(is_missing).collect();
                    if !missing.is_empty() {
                        unresolved.push(name);
                        unresolved.extend(missing);
                        continue;
                    }
                    // A definition that names itself builds on the value it overrides.
                    let names_itself = iruka_expr::references(definition).any(|used| used == name);
                    bound.known.insert(name, names_itself.then(|| bound.below(name)).flatten());
                    Some(bound.render(definition).map_err(|error| format!("parameter `{name}`: {error}"))?)
                }
            };
            bytes += value.as_ref().map_or(0, String::len);
            if bytes > limits::VALUES_BYTES {
                let limit = limits::VALUES_BYTES >> 20;
                return Err(format!("with `{name}`, the parameters in use pass the limit of {limit} MiB"));
            }
            bound.known.insert(name, value);
        }
        Ok(bound)
    }

    fn above(&self, name: &str) -> Option<String> {
        let own = || self.own_outputs?.get(name).cloned();
        self.of_item(name).or_else(own).or_else(|| match self.task {
            Some(_) => self.first_of(self.sources().0, name).cloned(),
            None => {
                self.record.start_params.get(name).or_else(|| self.record.inherited_params.get(name)).cloned()
            }
        })
    }

    /// Those above the task's own parameters, and those below.
    fn sources(&self) -> (&'a [ValueSource], &'a [ValueSource]) {
        let order = self.workflow.precedence();
        order.split_at(order.iter().position(|&source| source == ValueSource::Task).unwrap_or(0))
    }

    fn first_of(&self, sources: &[ValueSource], name: &str) -> Option<&'a String> {
        let (run, task) = self.task?;
        sources.iter().find_map(|source| match source {
            ValueSource::Start => self.record.start_params.get(name),
            ValueSource::Task => None,
            ValueSource::Outputs => {
                run.outputs.borrow_mut().visible_to(&run.workflow, &run.tasks, task, name)
            }
            ValueSource::Workflow => run.record.params.get(name),
        })
    }

    fn definition(&self, name: &str) -> Option<&'a str> {
        match self.task {
            Some((_, task)) => self.workflow.task(task).params.get(name).map(String::as_str),
            None => self.workflow.params.get(name).map(Param::template),
        }
    }

    fn of_item(&self, name: &str) -> Option<String> {
        let index = self.item?;
        let part = match name.split_once('.') {
            None if name == "index" => return Some(index.to_string()),
            None if name == "item" => self.item_at(index)?,
            Some(("item", key)) => match self.item_at(index)? {
                Value::Array(row) => row.into_iter().nth(key.parse().ok()?)?,
                fields => fields.get(key)?.clone(),
            },
            _ => return None,
        };
        Some(match part {
            Value::String(text) => text,
            Value::Null => String::new(),
            other => other.to_string(),
        })
    }

    fn item_at(&self, index: usize) -> Option<Value> {
        let (run, task) = self.task?;
        serde_json::from_str(run.children(task).get(index)?.item.as_deref()?).ok()
    }

    fn identity(&self, name: &str) -> Option<String> {
        let task_name = || Some(self.workflow.task_name(self.task?.1));
        let workflow_code = || self.catalog.head(self.record.workflow).code;
        Some(match name.strip_prefix("system.")? {
            "workflow.instance.id" => self.record.id.to_string(),
            "workflow.definition.code" => workflow_code().to_string(),
            "project.code" => self.catalog.settings(self.record.workspace).code.to_string(),
            "task.definition.name" => task_name()?.to_string(),
            "task.definition.code" => {
                self.workflow.task(self.task?.1).code_in(workflow_code(), task_name()?).to_string()
            }
            "task.instance.id" => self.attempt.map(|id| (id.epoch.0 << 36) + id.serial)?.to_string(),
            "task.execute.path" => ".".to_owned(),
            _ => return None,
        })
    }

    fn ended_task(&self, name: &str) -> Result<(&'a Run, TaskIndex), String> {
        let (run, _) = self.task.ok_or("no task has run when a workflow's parameters are rendered")?;
        let task = run.workflow.index_of(name).ok_or_else(|| format!("there is no task `{name}`"))?;
        if run.state(task).is_final() {
            Ok((run, task))
        } else {
            Err(format!("task `{name}` has not ended; put it in `after`"))
        }
    }
}

impl Bound<'_> {
    fn render(&self, template: &str) -> Result<String, RenderError> {
        iruka_expr::render(template, self, limits::VALUE_BYTES)
    }

    fn below(&self, name: &str) -> Option<String> {
        let scope = self.scope;
        let in_run = scope.first_of(scope.sources().1, name);
        let stored = in_run.map(String::as_str).or_else(|| self.variable(name)).map(str::to_owned);
        stored.or_else(|| scope.identity(name)).or_else(|| iruka_expr::built_in(name, self))
    }
}

impl Context for Bound<'_> {
    fn zone(&self) -> &TimeZone {
        self.zone.get_or_init(|| self.scope.record.time_zone())
    }

    fn planned_at(&self) -> Timestamp {
        self.scope.record.planned_at.into()
    }

    fn started_at(&self) -> Timestamp {
        self.scope.record.started_at.into()
    }

    fn now(&self) -> Timestamp {
        self.scope.now.into()
    }

    fn workflow(&self) -> &str {
        &self.scope.workflow.name
    }

    fn workspace(&self) -> &str {
        &self.scope.catalog.settings(self.scope.record.workspace).name
    }

    fn event_data(&self) -> Option<&str> {
        self.scope.record.event.as_ref().map(|event| &*event.data)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.known.get(name)?.as_deref()
    }

    fn own_param(&self, name: &str) -> Option<&str> {
        let record = self.scope.record;
        let of_run = record.start_params.get(name).or(record.params.get(name)).map(String::as_str);
        of_run.or_else(|| {
            self.value(name)
                .filter(|_| self.scope.task.is_none() && self.scope.workflow.params.contains_key(name))
        })
    }

    fn variable(&self, name: &str) -> Option<&str> {
        self.scope.catalog.settings(self.scope.record.workspace).variables.get(name).map(String::as_str)
    }

    fn task_status(&self, task: &str) -> Result<&str, String> {
        let (run, task) = self.scope.ended_task(task)?;
        Ok(match run.state(task) {
            TaskState::Succeeded => "success",
            TaskState::Skipped => "skip",
            _ => "fail",
        })
    }

    fn task_output(&self, task: &str) -> Result<Option<String>, String> {
        let (run, task) = self.scope.ended_task(task)?;
        let outputs = &run.progress(task).outputs;
        Ok(match outputs.get("result") {
            None if !outputs.is_empty() => serde_json::to_string(outputs).ok(),
            result => result.cloned(),
        })
    }

    fn loop_position(&self) -> Option<(usize, usize)> {
        let (run, task) = self.scope.task?;
        Some((self.scope.item?, run.children(task).len()))
    }

    fn loop_item(&self, index: usize) -> Option<Value> {
        self.scope.item_at(index)
    }

    fn is_workday(&self, calendar: Option<&str>, date: Date) -> Result<bool, String> {
        let of_schedule = || self.scope.workflow.schedule.as_ref()?.calendar.as_deref();
        match calendar.or_else(of_schedule) {
            Some(name) => {
                Ok(self.scope.catalog.calendar(self.scope.record.workspace, name)?.is_workday(date))
            }
            None => Ok(iruka_model::schedule::Calendar::default().is_workday(date)),
        }
    }
}
