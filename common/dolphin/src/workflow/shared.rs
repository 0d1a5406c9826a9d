//! Says once what several tasks say, as a person would.

use iruka_model::spec::{Task, TaskKind, TaskSettings, Workflow};

pub fn move_to_defaults(workflow: &mut Workflow) {
    hoist(workflow, Task::needs_worker, |settings| &mut settings.retries);
    hoist(workflow, Task::needs_worker, |settings| &mut settings.retry_delay);
    hoist(workflow, Task::needs_worker, |settings| &mut settings.timeout);
    hoist(workflow, Task::needs_worker, |settings| &mut settings.warn_after);
    hoist(workflow, Task::needs_worker, |settings| &mut settings.priority);
    hoist(workflow, Task::needs_worker, |settings| &mut settings.pool);
    let is_bash = |task: &Task| match task.kind {
        Some(TaskKind::Shell(_) | TaskKind::Ssh(_)) => true,
        _ => task.settings.fail_fast.is_some(),
    };
    hoist(workflow, is_bash, |settings| &mut settings.fail_fast);
    // Beside a schedule, these two defaults are the schedule's own.
    if workflow.schedule.is_none() {
        let has_process = |task: &Task| task.kind.as_ref().is_some_and(TaskKind::may_start_process);
        hoist(workflow, Task::needs_worker, |settings| &mut settings.worker_group);
        hoist(workflow, has_process, |settings| &mut settings.environment);
    }
}

/// Only a value that every task within its reach has, so that none needs to undo it.
fn hoist<T: Clone + PartialEq>(
    workflow: &mut Workflow,
    is_reached: fn(&Task) -> bool,
    setting: fn(&mut TaskSettings) -> &mut Option<T>,
) {
    let tasks = workflow.tasks.values_mut().filter(|task| is_reached(task));
    let values: Vec<_> = tasks.map(|task| setting(&mut task.settings)).collect();
    if values.len() > 1 && values[0].is_some() && values.windows(2).all(|pair| pair[0] == pair[1]) {
        *setting(&mut workflow.defaults) = values[0].clone();
        values.into_iter().for_each(|value| *value = None);
    }
}
