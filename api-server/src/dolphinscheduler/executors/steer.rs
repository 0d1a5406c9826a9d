//! Pausing, stopping and redoing a run. Each has been committed by the time of the answer.

use iruka_model::RunId;
use iruka_model::command::{Control, Refusal, Retry};
use iruka_model::run::{Revival, RunState};
use serde_json::Value;

use super::{options, sum_up};
use crate::dolphinscheduler::instances::{find, state_name};
use crate::dolphinscheduler::parameters::Parameters;
use crate::dolphinscheduler::project::Project;
use crate::dolphinscheduler::reply::{Code, Failure, Reply, or_code};
use crate::error::ApiError;

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
enum Action {
    RepeatRunning,
    StartFailureTaskProcess,
    RecoverSuspendedProcess,
    Pause,
    Stop,
}

impl Action {
    fn of(parameters: &Parameters) -> Result<Self, ApiError> {
        let words = <Self as strum::VariantNames>::VARIANTS;
        let unknown = |_| ApiError::invalid(format!("`executeType` must be one of {}", words.join(", ")));
        parameters.required("executeType")?.parse().map_err(unknown)
    }
}

pub async fn execute(project: Project, parameters: Parameters) -> Reply {
    or_code(Code::ExecuteFailed, async {
        carry_out(&project, parameters.required_number("processInstanceId")?, Action::of(&parameters)?)
            .await?;
        Ok(Value::Null)
    })
    .await
}

pub async fn execute_batch(project: Project, parameters: Parameters) -> Reply {
    or_code(Code::BatchExecuteFailed, async {
        let (action, mut outcomes) = (Action::of(&parameters)?, Vec::new());
        let mut ids = parameters.required_numbers::<i64>("processInstanceIds")?;
        ids.sort_unstable();
        ids.dedup();
        for id in ids {
            outcomes.push((id, carry_out(&project, RunId(id), action).await));
        }
        sum_up(Code::BatchExecuteFailed, outcomes).map(|_| Value::Null)
    })
    .await
}

pub async fn execute_task(project: Project, parameters: Parameters) -> Reply {
    let Project { service, caller, .. } = &project;
    or_code(Code::ExecuteFailed, async {
        let run = find(&project, parameters.required_number("processInstanceId")?).await?;
        parameters.required_number::<i64>("startNodeList")?;
        parameters.required("taskDependType")?;
        let version = service.version_of_run(caller, &run.record).await?;
        let just = Some(options::choice(&parameters, &version.definition, run.code)?);
        match service.retry_run(caller, run.record.id, Retry { just, ..Retry::default() }).await {
            Err(error @ ApiError::Refused(Refusal::Conflict(_))) if !run.record.state.is_final() => {
                Err(Failure::new(Code::InstanceNotFinished, error))
            }
            outcome => Ok(outcome.map(|_| Value::Null)?),
        }
    })
    .await
}

async fn carry_out(project: &Project, id: RunId, action: Action) -> Result<(), Failure> {
    let (Project { service, caller, .. }, run) = (project, find(project, id).await?.record);
    // A forced success has set the run going by itself, and a script follows it up with a recovery.
    let was_forced = run.revivals.is_some_and(|revivals| revivals.last == Revival::Marked);
    match (action, run.state) {
        (Action::Pause, _) => service.control_run(caller, id, Control::Pause).await?,
        (Action::Stop, _) => service.control_run(caller, id, Control::Stop).await?,
        (Action::RepeatRunning, _) => {
            service.retry_run(caller, id, Retry { all: true, ..Retry::default() }).await?
        }
        (Action::StartFailureTaskProcess, RunState::Queued | RunState::Running | RunState::Succeeded)
            if was_forced =>
        {
            return Ok(service.may_steer(caller, id).await?);
        }
        (Action::StartFailureTaskProcess, _) | (Action::RecoverSuspendedProcess, RunState::Stopped) => {
            service.retry_run(caller, id, Retry::default()).await?
        }
        (Action::RecoverSuspendedProcess, RunState::Paused | RunState::Pausing) => {
            service.control_run(caller, id, Control::Resume).await?
        }
        (Action::RecoverSuspendedProcess, state) => {
            service.may_steer(caller, id).await?;
            let why =
                format!("instance {id} is neither paused nor stopped; its state is {}", state_name(state));
            return Err(ApiError::invalid(why).into());
        }
    };
    Ok(())
}
