//! `schedules`. A workflow has one at most, which goes by the workflow's id.

use axum::routing::{get, post, put};
use iruka_dolphin::dag::Schedule;
use iruka_model::access::Role;
use iruka_model::schedule::Timetable;
use iruka_model::{Time, validate};
use iruka_store::{Counted, NumberedWorkflow, WorkflowKey};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::dags::{Shown, release_state};
use super::definitions;
use super::draft::Draft;
use super::names::{Names, Routes};
use super::paging::{Paging, is_sought};
use super::parameters::Parameters;
use super::project::{Id, Project, read_time_in, show_time_in};
use super::reply::{Code, Created, Failure, Reply, created, or_code};
use crate::error::ApiError;

const PREVIEWED: usize = 5;

pub fn routes() -> Routes {
    Routes::default()
        .in_project("/schedules", get(page).post(create))
        .in_project("/schedules/list", post(list))
        .in_project("/schedules/preview", post(preview))
        .in_project("/schedules/update/{id}", put(update_of_workflow))
        .in_project("/schedules/{id}", put(update).delete(delete))
        .in_project("/schedules/{id}/online", post(online))
        .in_project("/schedules/{id}/offline", post(offline))
}

async fn page(project: Project, parameters: Parameters) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    or_code(Code::ListingSchedulesFailed, async {
        let (paging, text) = (Paging::of(&parameters)?, parameters.text("searchVal").unwrap_or_default());
        let found = match parameters.number("processDefinitionCode")?.filter(|code| *code != 0) {
            None => service.search_workflows(caller, workspace, text, true, paging.window()).await?,
            Some(code) => {
                let workflow = project.workflow(code).await?;
                let has_one = workflow.schedule_enabled.is_some() && is_sought(&parameters, &workflow.name);
                let is_on_page = has_one && paging.window().offset == 0;
                Counted { items: is_on_page.then_some(workflow).into_iter().collect(), total: has_one.into() }
            }
        };
        let directory = project.directory().await?;
        Ok(paging.page(&found, |workflow| Shown::outline(&project, &directory, workflow).schedule()))
    })
    .await
}

async fn list(project: Project) -> Reply {
    or_code(Code::ListingSchedulesFailed, async {
        let (all, directory) = (definitions::all(&project, true).await?, project.directory().await?);
        Ok(all.iter().map(|workflow| Shown::outline(&project, &directory, workflow).schedule()).collect())
    })
    .await
}

/// The `schedule` of a call, with what it says of time.
struct When {
    schedule: Schedule,
    zone: TimeZone,
    times: Timetable,
    start: Option<Time>,
    end: Option<Time>,
}

impl When {
    fn of(project: &Project, parameters: &Parameters, bad_cron: Code) -> Result<Self, Failure> {
        let Schedule { crontab, start_time, end_time, timezone_id, .. } =
            parameters.required_json("schedule")?;
        let zone_name = timezone_id
            .filter(|zone| !zone.is_empty())
            .unwrap_or_else(|| project.workspace.timezone.to_string());
        let zone = validate::find_zone(&zone_name).map_err(ApiError::invalid)?;
        let times = Timetable::preview(&crontab, &zone)
            .map_err(|why| Failure::because(bad_cron, format!("`crontab`: {why}")))?;
        let time = |name: &str, text: &Option<String>| {
            let unreadable =
                || ApiError::invalid(format!("`{name}` must be a time such as 2026-01-15 02:00:00"));
            text.as_deref().map(|text| read_time_in(&zone, text).ok_or_else(unreadable)).transpose()
        };
        let (start, end) = (time("startTime", &start_time)?, time("endTime", &end_time)?);
        if let Some((start, end)) = start.zip(end).filter(|(start, end)| start >= end) {
            let code = if start == end { Code::ScheduleOfNoLength } else { Code::ScheduleEndsFirst };
            return Err(Failure::because(code, "`startTime` must be before `endTime`"));
        }
        let schedule =
            Schedule { crontab, start_time, end_time, timezone_id: Some(zone_name), ..Schedule::default() };
        Ok(Self { schedule, zone, times, start, end })
    }
}

async fn preview(project: Project, parameters: Parameters) -> Created {
    let times = or_code(Code::PreviewFailed, async {
        let When { zone, times, start, end, .. } = When::of(&project, &parameters, Code::BadCronInPreview)?;
        let now = Time::from(Timestamp::now());
        let first = times.next_after(start.map_or(now, |start| start.max(now)));
        let ticks = std::iter::successors(first, |tick| times.next_after(*tick)).take(PREVIEWED);
        let within = ticks.take_while(|tick| end.is_none_or(|end| *tick <= end));
        Ok(within.map(|tick| show_time_in(&zone, tick)).collect())
    });
    created(times.await)
}

/// What is left out gets DolphinScheduler's default, which for the failure strategy differs between the calls.
async fn save(
    project: &Project,
    workflow: &NumberedWorkflow,
    parameters: &Parameters,
    bad_cron: Code,
    usual_strategy: &'static str,
) -> Result<Value, Failure> {
    let word = |name, words, usual| {
        parameters.word(name, words).map(|word| Some(String::from(word.unwrap_or(usual))))
    };
    let text = |name| Some(parameters.text(name).unwrap_or("default").to_owned());
    let schedule = Schedule {
        release_state: Some(release_state(false).to_owned()),
        failure_strategy: word("failureStrategy", &["CONTINUE", "END"][..], usual_strategy)?,
        warning_type: word("warningType", &["NONE", "SUCCESS", "FAILURE", "ALL"], "NONE")?,
        warning_group_id: Some(parameters.number("warningGroupId")?.unwrap_or(1)),
        process_instance_priority: word(
            "processInstancePriority",
            &["HIGHEST", "HIGH", "MEDIUM", "LOW", "LOWEST"],
            "MEDIUM",
        )?,
        worker_group: text("workerGroup"),
        tenant_code: text("tenantCode"),
        environment_code: Some(parameters.number("environmentCode")?.unwrap_or(-1)),
        ..When::of(project, parameters, bad_cron)?.schedule
    };
    let mut draft = Draft::of(project, workflow).await?;
    draft.set_schedule(Some(schedule));
    draft.save(Names::Both).await?;
    let (saved, directory) = (project.workflow(workflow.code).await?, project.directory().await?);
    Ok(Shown::outline(project, &directory, &saved).schedule())
}

async fn create(project: Project, parameters: Parameters) -> Created {
    let schedule = or_code(Code::CreatingScheduleFailed, async {
        project.require(Role::Developer)?;
        let workflow = project.workflow(parameters.required_number("processDefinitionCode")?).await?;
        check_is_released(&workflow)?;
        if workflow.schedule_enabled.is_some() {
            return Err(Failure::because(
                Code::ScheduleExists,
                format!("workflow `{}` has a schedule", workflow.name),
            ));
        }
        save(&project, &workflow, &parameters, Code::InvalidParameter, "CONTINUE").await
    });
    created(schedule.await)
}

async fn update(project: Project, Id(id): Id<i64>, parameters: Parameters) -> Reply {
    or_code(Code::UpdatingScheduleFailed, change(&project, WorkflowKey::Id(id), &parameters)).await
}

async fn update_of_workflow(project: Project, Id(code): Id<i64>, parameters: Parameters) -> Reply {
    or_code(Code::UpdatingScheduleFailed, change(&project, WorkflowKey::Code(code), &parameters)).await
}

async fn change(project: &Project, key: WorkflowKey<'_>, parameters: &Parameters) -> Result<Value, Failure> {
    let workflow = scheduled(project, key, Role::Developer).await?;
    check_is_off(&workflow, Code::EditingOnlineSchedule)?;
    save(project, &workflow, parameters, Code::BadCron, "END").await
}

async fn delete(project: Project, Id(id): Id<i64>) -> Reply {
    or_code(Code::DeletingScheduleFailed, async {
        let workflow = scheduled(&project, WorkflowKey::Id(id), Role::Developer).await?;
        check_is_off(&workflow, Code::DeletingOnlineSchedule)?;
        let mut draft = Draft::of(&project, &workflow).await?;
        draft.set_schedule(None);
        draft.save(Names::Both).await.map(|_| Value::Null)
    })
    .await
}

async fn online(project: Project, Id(id): Id<i64>) -> Reply {
    or_code(Code::StartingScheduleFailed, switch(&project, id, true)).await
}

async fn offline(project: Project, Id(id): Id<i64>) -> Reply {
    or_code(Code::StoppingScheduleFailed, switch(&project, id, false)).await
}

async fn switch(project: &Project, id: i64, enabled: bool) -> Result<Value, Failure> {
    let workflow = scheduled(project, WorkflowKey::Id(id), Role::Operator).await?;
    if enabled {
        check_is_released(&workflow)?;
    }
    project
        .service
        .switch_schedules(&project.caller, &project.workspace.name, Some(&workflow.name), enabled)
        .await?;
    Ok(true.into())
}

async fn scheduled(project: &Project, key: WorkflowKey<'_>, role: Role) -> Result<NumberedWorkflow, Failure> {
    project.require(role)?;
    let found = project.service.find_workflow(&project.caller, &project.workspace, key).await?;
    let absent = || Failure::because(Code::NoSchedule, "this project has no such schedule");
    found.filter(|workflow| workflow.schedule_enabled.is_some()).ok_or_else(absent)
}

fn check_is_released(workflow: &NumberedWorkflow) -> Result<(), Failure> {
    let why = || format!("workflow `{}` is OFFLINE; release it as ONLINE first", workflow.name);
    workflow.enabled.then_some(()).ok_or_else(|| Failure::because(Code::DefinitionOffline, why()))
}

fn check_is_off(workflow: &NumberedWorkflow, code: Code) -> Result<(), Failure> {
    let why = || format!("the schedule of `{}` is ONLINE; take it offline first", workflow.name);
    (workflow.schedule_enabled != Some(true)).then_some(()).ok_or_else(|| Failure::because(code, why()))
}
