//! DEPENDENT.

use iruka_model::schedule::Period;
use iruka_model::spec::{Depends, OnUpstreamFailure, TaskKind, Which, locate};
use iruka_model::validate::quoted;
use iruka_model::{Name, limits};
use serde_json::{Value, json};

use super::groups::{Dependence, Tree};
use super::upstream::{Mention, Upstream};
use super::{Reader, Writer};
use crate::dag::Object;
use crate::lenient::number_in;
use crate::workflow::settings::id_in;
use crate::{Finding, Gravity, Numbered, fit_name};

/// A `failureWaitingTime` that stands for no limit.
const FOR_EVER_MINUTES: i64 = limits::DURATION.millis() as i64 / 60_000;

/// Each `dateValue` with its `cycle` and its `period`.
const PERIODS: [(&str, &str, &str); 24] = [
    ("currentHour", "hour", "current_hour"),
    ("last1Hour", "hour", "last_hour"),
    ("last2Hours", "hour", "last_2_hours"),
    ("last3Hours", "hour", "last_3_hours"),
    ("last24Hours", "hour", "last_24_hours"),
    ("today", "day", "today"),
    ("last1Days", "day", "yesterday"),
    ("last2Days", "day", "last_2_days"),
    ("last3Days", "day", "last_3_days"),
    ("last7Days", "day", "last_7_days"),
    ("thisWeek", "week", "this_week"),
    ("lastWeek", "week", "last_week"),
    ("lastMonday", "week", "last_monday"),
    ("lastTuesday", "week", "last_tuesday"),
    ("lastWednesday", "week", "last_wednesday"),
    ("lastThursday", "week", "last_thursday"),
    ("lastFriday", "week", "last_friday"),
    ("lastSaturday", "week", "last_saturday"),
    ("lastSunday", "week", "last_sunday"),
    ("thisMonth", "month", "this_month"),
    ("thisMonthBegin", "month", "this_month_begin"),
    ("lastMonth", "month", "last_month"),
    ("lastMonthBegin", "month", "last_month_begin"),
    ("lastMonthEnd", "month", "last_month_end"),
];

fn group(all: Vec<Depends>, any: Vec<Depends>) -> Depends {
    Depends { workflow: None, task: None, period: None, runs: None, on_upstream_failure: None, all, any }
}

impl Reader<'_, '_> {
    /// No kind is left if all that it waits for is in the same run.
    pub(super) fn dependent(
        &mut self,
        index: usize,
        findings: &mut Vec<Finding>,
    ) -> Result<Option<TaskKind>, String> {
        let dependence: Dependence = self.param(index, "dependence")?;
        let tree = dependence.tree(|item| self.dependency(index, item, findings))?;
        if tree.always_holds() {
            return Ok(None);
        }
        let mut depends = tree.fold(group);
        if dependence.failure_policy.as_deref() != Some("DEPENDENT_FAILURE_WAITING") {
            depends.on_upstream_failure = Some(OnUpstreamFailure::Fail);
        } else if let Some(minutes) = dependence.failure_waiting_time.filter(|&time| time < FOR_EVER_MINUTES)
        {
            let message = format!(
                "it waits for a failed upstream to be mended, and no longer gives up after {minutes} minutes"
            );
            findings.push(Finding::new(Gravity::Changed, message).mended_by("give the task a `timeout`"));
        }
        if self.param::<Object>(index, "waitStartTimeout")?.get("enable") == Some(&Value::Bool(true)) {
            let finding = Finding::new(Gravity::Unsupported, "`waitStartTimeout` has no effect");
            findings.push(finding.mended_by("give the task a `timeout`"));
        }
        Ok(Some(TaskKind::Depends(Box::new(depends))))
    }

    fn dependency(
        &mut self,
        index: usize,
        item: &Object,
        findings: &mut Vec<Finding>,
    ) -> Result<Tree<Depends>, String> {
        let text = |key| item.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        let mut name = period(text("dateValue").unwrap_or_default(), findings)?;
        let is_current = name.parse::<Period>()?.reaches_own_time();
        let task_name = text("depTasks").filter(|task| *task != "ALL").map(|task| fit_name("task", task));
        let task_code = id_in(item, "depTaskCode");
        if item.get("depTaskCode").map(number_in) == Some(Ok(Some(-1))) {
            let message = "it asked for every task of an upstream; now a run with a skipped task passes too";
            findings.push(Finding::new(Gravity::Changed, message));
        }
        if item.get("parameterPassing") == Some(&Value::Bool(true)) {
            let message = "`parameterPassing` has no effect: an upstream's outputs do not reach this run";
            findings.push(Finding::new(Gravity::Unsupported, message));
        }
        let mention = Mention {
            project: id_in(item, "projectCode"),
            code: id_in(item, "definitionCode"),
            name: text("definitionName"),
            project_name: text("projectName"),
        };
        let (workflow, task) = match self.upstream(&mention)? {
            Upstream::Other(workflow, known) => {
                let coded = known.zip(task_code).and_then(|(known, code)| known.tasks.get(&code).cloned());
                let stand_in = || task_code.map(|code| self.context.directory.name(Numbered::Task, code));
                (workflow, coded.or(task_name).or_else(stand_in))
            }
            Upstream::Itself => {
                let own = self.own_task(task_code, task_name)?;
                if let Some(own) = own.filter(|_| is_current) {
                    self.await_in_this_run(own, index, name, findings)?;
                    if matches!(name, "today" | "current_hour") {
                        return Ok(Tree::All(Vec::new()));
                    }
                    name = "previous";
                }
                (
                    fit_name("workflow", &self.dag.definition.name),
                    own.map(|own| self.graph.names[own].clone()),
                )
            }
        };
        // There the latest run so far decides. In a window that is still open, `last` would wait for its end.
        let runs = match name {
            "previous" => None,
            _ => Some(if is_current { Which::Any } else { Which::Last }),
        };
        let period = Some(name.to_owned());
        Ok(Tree::Leaf(Depends { workflow: Some(workflow), task, period, runs, ..group(vec![], vec![]) }))
    }

    fn own_task(&self, code: Option<i64>, name: Option<Name>) -> Result<Option<usize>, String> {
        let found = match (code, name) {
            (Some(code), _) => self.graph.find(code),
            (None, Some(name)) => self.graph.names.iter().position(|known| *known == name),
            (None, None) => return Ok(None),
        };
        found.map(Some).ok_or_else(|| "it waits for a task of its own workflow that is not there".into())
    }

    fn await_in_this_run(
        &mut self,
        own: usize,
        index: usize,
        period: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<(), String> {
        if !self.graph.upstream(index)?.contains(&own) {
            self.order(own, index, findings)?;
        }
        let runs = if matches!(period, "today" | "current_hour") {
            "this run"
        } else {
            "this run and the one before"
        };
        let task = quoted(&self.graph.names[own]);
        let message =
            format!("it waited for {task} of its own workflow over `{period}`, and now does so in {runs}");
        findings.push(Finding::new(Gravity::Changed, message));
        Ok(())
    }
}

fn period(date_value: &str, findings: &mut Vec<Finding>) -> Result<&'static str, String> {
    if date_value == "thisMonthEnd" {
        let finding =
            Finding::new(Gravity::Changed, "`thisMonthEnd` meant the month's first day, and still does");
        findings.push(finding.mended_by("for the last day, write `period: this_month_end`"));
        return Ok("this_month_begin");
    }
    let found = PERIODS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(date_value.trim()));
    found
        .map(|&(.., period)| period)
        .ok_or_else(|| format!("its `dateValue` {} is not known", quoted(date_value)))
}

impl Writer<'_> {
    pub(super) fn dependent(&self, depends: &Depends) -> Option<Value> {
        let mut dependence = self.dependency(depends)?.written()?;
        dependence["checkInterval"] = 10.into();
        let first = depends.leaves().first().and_then(|leaf| leaf.on_upstream_failure);
        if depends.on_upstream_failure.or(first) == Some(OnUpstreamFailure::Fail) {
            dependence["failurePolicy"] = "DEPENDENT_FAILURE_FAILURE".into();
        } else {
            dependence["failurePolicy"] = "DEPENDENT_FAILURE_WAITING".into();
            dependence["failureWaitingTime"] = FOR_EVER_MINUTES.into();
        }
        Some(json!({"dependence": dependence}))
    }

    fn dependency(&self, depends: &Depends) -> Option<Tree<Value>> {
        let Some(workflow) = &depends.workflow else {
            let members = depends.all.iter().chain(&depends.any).map(|member| self.dependency(member));
            return Some(Tree::joined(depends.all.is_empty(), members.collect::<Option<_>>()?));
        };
        let home = self.context.workspace;
        let period = depends.period(locate(workflow, home) == (home, &*self.workflow.name));
        let (date_value, cycle, _) = PERIODS.iter().find(|(.., name)| name.parse() == period)?;
        let (project, code, task) = self.upstream(workflow, depends.task.as_ref());
        let mut item = json!({
            "projectCode": project,
            "definitionCode": code,
            "depTaskCode": task,
            "cycle": cycle,
            "dateValue": date_value,
        });
        // A number drawn for an upstream that is not there yet says nothing, so its names go along as in 1.x.
        let (workspace, name) = locate(workflow, home);
        let is_missing =
            code != self.code && self.context.directory.workflow_named(workspace, name).is_none();
        if is_missing && Numbered::Workflow.number_of_stand_in(name).is_none() {
            item["definitionName"] = name.into();
            item["projectName"] = workspace.into();
            item["depTasks"] = depends.task.as_deref().unwrap_or("ALL").into();
        }
        Some(Tree::Leaf(item))
    }
}
