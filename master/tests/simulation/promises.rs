//! What must always hold, judged from the store and from what workers really did.

use std::collections::BTreeSet;

use iruka_model::attempt::{Assignment, Ending};
use iruka_model::run::{AttemptState, Reason, RunState, RunView, StoredRun, TaskState, TaskView};
use iruka_model::spec::{OnFailure, OnLost};
use iruka_model::{TaskIndex, Time};

use crate::client::Client;
use crate::disk::Disk;
use crate::scenario::OUTPUT;
use crate::worker::{Held, Worker};

fn has_passed(run: &StoredRun, task: TaskIndex) -> bool {
    let state = run.tasks[task as usize].progress.state;
    let is_ignored = run.version.definition.policy(task).on_failure == OnFailure::Ignore;
    matches!(state, TaskState::Succeeded | TaskState::Skipped) || state == TaskState::Failed && is_ignored
}

fn may_start(run: &StoredRun, task: TaskIndex) -> bool {
    run.version.definition.graph().predecessors(task).iter().all(|&before| has_passed(run, before))
}

fn upstream_of(run: &StoredRun, task: TaskIndex) -> BTreeSet<TaskIndex> {
    let predecessors = run.version.definition.graph().predecessors(task);
    predecessors.iter().flat_map(|&before| upstream_of(run, before).into_iter().chain([before])).collect()
}

/// Also says whether the task has a timeout.
pub fn hold_at_launch(disk: &Disk, workers: &[Worker], index: usize, assignment: &Assignment) -> bool {
    let (run, worker) = (&disk.runs[&assignment.run], &workers[index]);
    let workflow = &run.version.definition;
    let task = workflow.index_of(&assignment.task).unwrap();
    let stored = &run.tasks[task as usize].attempts[assignment.number as usize - 1];
    assert_eq!((stored.id, stored.worker, stored.state), (assignment.id, worker.id, AttemptState::Running));
    assert_eq!(workflow.task(task).kind.as_ref(), Some(&assignment.kind), "not the run's own version");
    assert!(workflow.task(task).is_enabled() && may_start(run, task), "launched out of order");
    assert!(worker.groups.contains(&workflow.policy(task).worker_group), "launched in the wrong group");
    assert!(
        worker.running().filter(|held| !held.was_barred).count() < worker.slots as usize,
        "launched without a free slot"
    );

    let is_same_task =
        |held: &Held| (held.assignment.run, &held.assignment.task) == (assignment.run, &assignment.task);
    assert!(!workers.iter().flat_map(Worker::running).any(is_same_task), "two attempts of a task overlap");

    let setters =
        upstream_of(run, task).into_iter().filter(|&t| !run.tasks[t as usize].progress.outputs.is_empty());
    let winner = setters.max_by_key(|&setter| workflow.graph().rank(setter));
    let expected = winner.map(|winner| workflow.task_name(winner).to_string());
    assert_eq!(assignment.values.get(OUTPUT), expected.as_ref(), "the wrong task's output");
    workflow.policy(task).timeout.is_some()
}

/// A worker is told to forget a result only once it is in the store.
pub fn result_is_kept(disk: &Disk, held: &Held) {
    let assignment = &held.assignment;
    let state = disk.task(assignment.run, &assignment.task).attempts[assignment.number as usize - 1].state;
    let expected: &[_] = match held.ending {
        Ending::Succeeded => &[AttemptState::Succeeded],
        Ending::Failed => &[AttemptState::Failed],
        Ending::Cancelled => &[AttemptState::Stopped, AttemptState::TimedOut],
        Ending::Lost => &[AttemptState::Lost],
    };
    // A result that comes after the worker was given up on is too late to count.
    assert!(
        held.has_ended && (expected.contains(&state) || held.was_barred && state == AttemptState::Lost),
        "{:?} was stored as {state}",
        held.ending
    );
}

pub fn view_matches_store(view: &RunView, disk: &Disk) {
    let run = &disk.runs[&view.id];
    let workflow = &run.version.definition;
    let tasks =
        workflow.tasks.keys().zip(&run.tasks).map(|(name, task)| TaskView::new(name.clone(), task, &()));
    assert_eq!(*view, RunView::new(&run.record, "default".into(), workflow.name.clone(), tasks.collect()));
}

/// With a master up and no message under way, nothing waits without a reason that is true.
pub fn hold_at_rest(disk: &Disk, workers: &[Worker], now: Time) {
    for run in disk.runs.values() {
        let state = run.record.state;
        let count = |wanted| run.tasks.iter().filter(|task| task.progress.state == wanted).count();
        assert_eq!(state.is_final(), run.tasks.iter().all(|task| task.progress.state.is_final()));
        assert!(state != RunState::Pausing || count(TaskState::Running) > 0, "pausing for nothing");
        assert!(state != RunState::Paused || count(TaskState::Running) == 0, "paused, yet running");
        for (task, record) in run.version.definition.indexes().zip(&run.tasks) {
            let predecessors = run.version.definition.graph().predecessors(task);
            let has_ended = |&before: &TaskIndex| run.tasks[before as usize].progress.state.is_final();
            let is_justified = match (record.progress.state, &record.progress.reason) {
                (TaskState::Pending, _) => !predecessors.iter().all(has_ended),
                (TaskState::Waiting, Some(Reason::Slot(group))) => {
                    let is_free = |worker: &Worker| {
                        worker.connection.is_some()
                            && !disk.drained.contains(&*worker.name())
                            && worker.held.len() < worker.slots as usize
                    };
                    state == RunState::Running
                        && !workers.iter().any(|w| w.groups.contains(&&**group) && is_free(w))
                }
                (TaskState::Waiting, Some(Reason::Retry(at))) => *at > now,
                (TaskState::Waiting, Some(Reason::Paused | Reason::FailedAndPaused)) => {
                    matches!(state, RunState::Pausing | RunState::Paused)
                }
                (TaskState::Waiting, _) => false,
                _ => true,
            };
            assert!(is_justified, "task {task} of run {} is stuck: {:?}", run.record.id, record.progress);
        }
    }
}

pub fn hold_at_the_end(disk: &Disk, workers: &[Worker], client: &Client, may_lose: bool) {
    assert!(client.is_answered(), "a call was never answered");
    assert!(workers.iter().all(|worker| worker.held.is_empty()), "a worker was left holding an attempt");
    let acknowledged: BTreeSet<_> = client.started.values().collect();
    assert_eq!(acknowledged, disk.runs.keys().collect(), "there is not exactly one run for each start");
    for run in disk.runs.values() {
        let workflow = &run.version.definition;
        assert!(run.record.state.is_final(), "run {} never ended", run.record.id);
        assert_eq!(
            run.record.state == RunState::Succeeded,
            workflow.indexes().all(|task| has_passed(run, task))
        );
        for task in workflow.indexes() {
            outcome_follows_from_attempts(run, task, client.controlled.contains(&run.record.id), may_lose);
        }
    }
}

fn outcome_follows_from_attempts(run: &StoredRun, task: TaskIndex, was_controlled: bool, may_lose: bool) {
    let (workflow, record) = (&run.version.definition, &run.tasks[task as usize]);
    let (spec, policy, state) = (workflow.task(task), workflow.policy(task), record.progress.state);
    let count = |wanted| record.attempts.iter().filter(|attempt| attempt.state == wanted).count() as u32;
    assert_eq!(count(AttemptState::Running), 0);
    assert!(may_lose || count(AttemptState::Lost) == 0, "losing only a master lost an attempt");
    assert_eq!(
        count(AttemptState::Succeeded),
        u32::from(state == TaskState::Succeeded && spec.kind.is_some())
    );
    assert!(state == TaskState::Stopped || (state == TaskState::UpstreamFailed) != may_start(run, task));
    assert!(state != TaskState::Skipped || !spec.is_enabled());
    for pair in record.attempts.windows(2) {
        let delay = if was_controlled || pair[0].state == AttemptState::Lost {
            Default::default()
        } else {
            policy.retry_delay
        };
        assert!(pair[0].ended_at.unwrap() + delay <= pair[1].started_at, "a retry came too soon");
    }
    if !was_controlled {
        let forgiven = if policy.on_lost == OnLost::Retry { count(AttemptState::Lost).min(3) } else { 0 };
        let charged = record.attempts.len() as u32 - forgiven;
        assert!(charged <= policy.retries + 1, "too many attempts");
        assert!(state != TaskState::Failed || charged == policy.retries + 1, "failed with retries left");
    }
}
