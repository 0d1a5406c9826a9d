//! What a task's edges say of it, worked out from the documented rules and apart from the engine.

use iruka_model::TaskIndex;
use iruka_model::run::{Reason, StoredRun, TaskState};
use iruka_model::spec::{Join, On, OnFailure, TaskKind};

#[derive(Debug, PartialEq)]
pub enum Standing {
    Undecided,
    Blocked,
    Skipped,
    Free,
}

pub fn standing(run: &StoredRun, task: TaskIndex) -> Standing {
    let workflow = &run.version.definition;
    let (spec, name) = (workflow.task(task), workflow.task_name(task));
    let (mut is_blocked, mut is_reached, mut tests) = (false, spec.after.is_empty(), Vec::new());
    for edge in &spec.after {
        let before = workflow.index_of(edge.task()).unwrap();
        let progress = &run.tasks[before as usize].progress;
        if !progress.state.is_final() {
            return Standing::Undecided;
        }
        let on = edge.on();
        let condition = edge.condition().map(|it| it == "#{true}");
        let is_excused = workflow.policy(before).on_failure == OnFailure::Ignore
            || matches!(spec.kind, Some(TaskKind::Condition(_)));
        is_blocked |= match progress.state {
            TaskState::Stopped => true,
            TaskState::UpstreamFailed => on == On::Success,
            TaskState::Failed => on == On::Success && !is_excused,
            _ => false,
        };
        let branches = workflow.task(before).kind.as_ref().map(TaskKind::branches).unwrap_or_default();
        let is_cut_off = match progress.reason {
            Some(Reason::Chose(taken)) => {
                branches.concat().contains(name) && !branches[taken as usize].contains(name)
            }
            ref reason => {
                matches!(reason, Some(Reason::NotTaken | Reason::SkippedOnward))
                    || branches.concat().contains(name)
            }
        };
        if on == On::Success && is_cut_off {
            continue;
        }
        is_reached = true;
        let has_failed = matches!(progress.state, TaskState::Failed | TaskState::UpstreamFailed);
        tests.extend(if on == On::Failure {
            Some(has_failed && condition != Some(false))
        } else {
            condition
        });
    }
    let passes = match spec.join.unwrap_or_default() {
        Join::All => !tests.contains(&false),
        Join::Any => tests.is_empty() || tests.contains(&true),
    };
    match () {
        () if is_blocked => Standing::Blocked,
        () if is_reached && passes && spec.is_enabled() => Standing::Free,
        () => Standing::Skipped,
    }
}
