//! How an installation's recent runs ended.

use std::collections::{BTreeMap, VecDeque};

use iruka_dolphin::Release;
use iruka_dolphin::dag::TaskDefinition;
use iruka_model::Time;
use serde_json::Value;

use super::projects::{Definition, Project};
use super::source::{Answer, Failure, Source, items, number_of, text_of};

/// Its zone for a date in a query is not known, so the span is widened by this at each end.
const SLACK: std::time::Duration = std::time::Duration::from_secs(15 * 3600);

#[derive(Clone)]
pub struct Instance {
    pub id: i64,
    /// The code of its workflow.
    pub workflow: i64,
    /// As it was written, which may be in any zone.
    pub planned_at: String,
    pub is_on_a_tick: bool,
    /// `None` while it is under way.
    pub succeeded: Option<bool>,
    /// Whether it may have left tasks out.
    is_partial: bool,
    /// Those that ran, if they did not all end as it did.
    pub tasks: Vec<TaskOutcome>,
}

#[derive(Clone)]
pub struct TaskOutcome {
    pub code: i64,
    pub name: String,
    pub succeeded: bool,
}

pub struct Reader<'a> {
    source: &'a Source,
    project: &'a Project,
    by_code: BTreeMap<i64, &'a Definition>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, project: &'a Project) -> Self {
        let by_code =
            project.workflows.iter().map(|workflow| (workflow.dag.definition.code, workflow)).collect();
        Self { source, project, by_code }
    }

    /// Also those of its sub-workflows, which no list holds.
    pub async fn instances(&self, workflow: &Definition, since: Time, now: Time) -> Answer<Vec<Instance>> {
        let source = self.source;
        let date = |time: Time| jiff::Timestamp::from(time).strftime("%Y-%m-%d %H:%M:%S").to_string();
        let query = [
            (
                source.named("processDefinitionId", "processDefineCode", "workflowDefinitionCode"),
                workflow.key.clone(),
            ),
            ("startDate", date(since.minus(SLACK).max(Time::from_micros(0)))),
            ("endDate", date(now + SLACK)),
        ];
        let route = source.named("instance/list-paging", "process-instances", "workflow-instances");
        let rows = source.list(&self.project.route(route), &query).await?;
        let code = workflow.dag.definition.code;
        let mut open = VecDeque::from_iter(rows.iter().filter_map(|row| instance(row, code)));
        let mut all = Vec::new();
        while let Some(mut instance) = open.pop_front() {
            if instance.succeeded.is_some() && !self.is_plain_success(&instance) {
                open.extend(self.look_into(&mut instance).await?);
            }
            all.push(instance);
        }
        Ok(all)
    }

    /// Whether its tasks can tell nothing more, which saves a call for nearly every run.
    fn is_plain_success(&self, instance: &Instance) -> bool {
        let tasks = self.by_code.get(&instance.workflow).into_iter().flat_map(|workflow| &workflow.dag.tasks);
        let mut telling = tasks.filter(|task| task.task_type == "CONDITIONS" || callee(task).is_some());
        instance.succeeded == Some(true) && !instance.is_partial && telling.next().is_none()
    }

    /// Fills in its tasks, and answers with the runs that those started.
    async fn look_into(&self, parent: &mut Instance) -> Answer<Vec<Instance>> {
        let mut answer = self.about(parent.id, "instance/task-list-by-process-id", "/tasks").await?;
        let mut attempts = items(answer.get_mut("taskList").map(Value::take).unwrap_or_default());
        attempts.sort_by_key(|attempt| number_of(&attempt["id"]));
        let latest = BTreeMap::from_iter(attempts.iter().map(|attempt| (text_of(&attempt["name"]), attempt)));
        let tasks = self.by_code.get(&parent.workflow).into_iter().flat_map(|workflow| &workflow.dag.tasks);
        let callees = Vec::from_iter(tasks.filter_map(|task| Some((task, callee(task)?))));
        let mut children = Vec::new();
        for (name, attempt) in latest {
            let code = number_of(&attempt["taskCode"]);
            let called = callees.iter().find(|(task, _)| task.code == code || code == 0 && task.name == name);
            if let Some(&(_, workflow)) = called {
                let (planned_at, succeeded) =
                    (parent.planned_at.clone(), Some(attempt["state"] == "SUCCESS"));
                let (id, is_on_a_tick, is_partial, tasks) = (parent.id, false, false, Vec::new());
                let guess = Instance { id, workflow, planned_at, is_on_a_tick, succeeded, is_partial, tasks };
                children.extend(match self.is_plain_success(&guess) {
                    true => Some(guess),
                    false => self.child(attempt, workflow).await?,
                });
            }
            let succeeded = attempt["state"] == "SUCCESS" || attempt["state"] == "FORCED_SUCCESS";
            parent.tasks.push(TaskOutcome { code, name, succeeded });
        }
        Ok(children)
    }

    async fn child(&self, attempt: &Value, workflow: i64) -> Answer<Option<Instance>> {
        let route = self.source.named(
            "instance/select-sub-process",
            "process-instances/query-sub-by-parent",
            "workflow-instances/query-sub-by-parent",
        );
        let link =
            match self.source.get(&self.project.route(route), &[("taskId", text_of(&attempt["id"]))]).await {
                // The task may have failed before it started one.
                Err(Failure::Refused { .. }) => return Ok(None),
                link => link?,
            };
        let Some(id) = link["subProcessInstanceId"].as_i64().or(link["subWorkflowInstanceId"].as_i64())
        else {
            return Ok(None);
        };
        let row = self.about(id, "instance/select-by-id", "").await?;
        Ok(instance(&row, workflow).map(|child| Instance { is_on_a_tick: false, ..child }))
    }

    async fn about(&self, id: i64, route_in_1_3: &str, suffix: &str) -> Answer<Value> {
        let Self { source, project, .. } = self;
        if source.release == Release::V1_3 {
            return source.get(&project.route(route_in_1_3), &[("processInstanceId", id.to_string())]).await;
        }
        let instances = source.named("", "process-instances", "workflow-instances");
        source.get(&project.route(&format!("{instances}/{id}{suffix}")), &[]).await
    }
}

/// `None` for a dry run or a test.
fn instance(row: &Value, workflow: i64) -> Option<Instance> {
    if number_of(&row["dryRun"]) != 0 || number_of(&row["testFlag"]) != 0 {
        return None;
    }
    let succeeded = match row["state"].as_str()? {
        "SUCCESS" => Some(true),
        "FAILURE" | "STOP" | "KILL" | "PAUSE" | "BLOCK" => Some(false),
        _ => None,
    };
    let is_on_a_tick = row["commandType"] == "SCHEDULER";
    Some(Instance {
        id: number_of(&row["id"]),
        workflow,
        planned_at: row["scheduleTime"].as_str().or(row["startTime"].as_str())?.to_owned(),
        is_on_a_tick,
        succeeded,
        // Not every release lists which tasks a start has chosen.
        is_partial: !is_on_a_tick,
        tasks: Vec::new(),
    })
}

/// The code of the workflow that it runs.
fn callee(task: &TaskDefinition) -> Option<i64> {
    let code =
        task.task_params.get("processDefinitionCode").or(task.task_params.get("workflowDefinitionCode"));
    code.filter(|_| task.task_type.starts_with("SUB_")).map(number_of)
}
