//! What must always hold, judged from the store and from what workers really did.

use std::collections::BTreeSet;

use iruka_model::attempt::{Assignment, Ending};
use iruka_model::run::{
    AttemptRecord, AttemptState, Mode, Reason, RunState, RunView, StoredRun, TaskRecord, TaskState, TaskView,
    Trigger,
};
use iruka_model::spec::{OnFailure, OnLost, TaskKind, Until};
use iruka_model::{RunId, TaskIndex, Time};

use crate::client::Client;
use crate::disk::Disk;
use crate::edges::{Standing, standing};
use crate::links;
use crate::scenario::{OUTPUT, SCHEDULED, WORKFLOWS};
use crate::worker::{Held, Worker};

fn has_passed(run: &StoredRun, task: TaskIndex) -> bool {
    let (workflow, state) = (&run.version.definition, run.tasks[task as usize].progress.state);
    let reads_it = |&next: &TaskIndex| match &workflow.task(next).kind {
        Some(TaskKind::Condition(condition)) => {
            condition.when.tasks().contains(&workflow.task_name(task))
                && matches!(run.tasks[next as usize].progress.reason, Some(Reason::Chose(_)))
        }
        _ => false,
    };
    let is_handled = match workflow.policy(task).on_failure {
        OnFailure::Ignore => true,
        OnFailure::StopRun => false,
        _ => workflow.graph().successors(task).iter().any(reads_it),
    };
    match state {
        TaskState::Failed => is_handled,
        // Whether that fails the run is up to the task that failed.
        state => state != TaskState::Stopped,
    }
}

fn is_among(disk: &Disk, run: &StoredRun, runs: &BTreeSet<RunId>) -> bool {
    links::lineage(disk, run).any(|id| runs.contains(&id))
}

fn follows_its_graph(disk: &Disk, run: &StoredRun, client: &Client) -> bool {
    let is_whole = run.tasks.iter().all(|task| task.progress.steering.preset.is_none());
    is_whole && run.record.mode != Mode::Marked && !is_among(disk, run, &client.overruled)
}

fn upstream_of(run: &StoredRun, task: TaskIndex) -> BTreeSet<TaskIndex> {
    let predecessors = run.version.definition.graph().predecessors(task);
    predecessors.iter().flat_map(|&before| upstream_of(run, before).into_iter().chain([before])).collect()
}

/// Also says whether the task has a timeout.
pub fn hold_at_launch(
    disk: &Disk,
    workers: &[Worker],
    index: usize,
    assignment: &Assignment,
    client: &Client,
) -> bool {
    let (run, worker) = (&disk.runs[&assignment.run], &workers[index]);
    let workflow = &run.version.definition;
    let task = workflow.index_of(&assignment.task).unwrap();
    let stored = attempt(disk, assignment);
    assert_eq!((stored.id, stored.worker, stored.state), (assignment.id, worker.id, AttemptState::Running));
    assert_eq!(workflow.task(task).kind.as_ref(), Some(&assignment.kind), "not the run's own version");
    assert_ne!(run.record.mode, Mode::Dry);
    let follows_its_graph = follows_its_graph(disk, run, client);
    assert!(
        !follows_its_graph || standing(run, task) == Standing::Free,
        "task {task} was launched out of order: {run:?}"
    );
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
    let expected = winner.map(|winner| &run.tasks[winner as usize].progress.outputs[OUTPUT]);
    assert!(!follows_its_graph || assignment.values.get(OUTPUT) == expected, "the wrong task's output");
    workflow.policy(task).timeout.is_some()
}

fn attempt<'a>(disk: &'a Disk, assignment: &Assignment) -> &'a AttemptRecord {
    let mut attempts = disk.task(assignment.run, &assignment.task).numbered_attempts();
    attempts.find(|(number, _)| *number == assignment.number).expect("it is on record").1
}

/// A worker is told to forget a result only once it is in the store.
pub fn result_is_kept(disk: &Disk, held: &Held) {
    let state = attempt(disk, &held.assignment).state;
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
    let tasks = workflow
        .tasks
        .keys()
        .zip(&run.tasks)
        .map(|(name, task)| TaskView::new(name.clone(), task, "UTC", &()));
    assert_eq!(*view, RunView::new(&run.record, "default".into(), workflow.name.clone(), tasks.collect()));
}

/// With a master up and no message under way, nothing waits without a reason that is true.
pub fn hold_at_rest(disk: &Disk, workers: &[Worker], now: Time) {
    for run in disk.runs.values() {
        let state = run.record.state;
        let is_working =
            |state: RunState| matches!(state, RunState::Running | RunState::Pausing | RunState::Stopping);
        let is_busy = run.tasks.iter().any(|task| {
            task.attempts.iter().any(|attempt| !attempt.state.is_final())
                || task.children.iter().any(|child| child.state.is_some_and(is_working))
        });
        if state == RunState::Queued {
            assert!(!is_busy, "queued, yet running");
            continue;
        }
        assert_eq!(state.is_final(), run.tasks.iter().all(|task| task.progress.state.is_final()));
        assert!(state != RunState::Pausing || is_busy, "pausing for nothing");
        assert!(state != RunState::Paused || !is_busy, "paused, yet running");
        assert!(run.record.deadline.is_none_or(|deadline| deadline > now) || state == RunState::Stopping);
        let waits_for_worker = |group: &str| {
            let is_free = |worker: &Worker| {
                worker.connection.is_some()
                    && !disk.drained.contains(&*worker.name())
                    && worker.held.len() < worker.slots as usize
            };
            !workers.iter().any(|worker| worker.groups.contains(&group) && is_free(worker))
        };
        for (task, record) in run.version.definition.indexes().zip(&run.tasks) {
            let predecessors = run.version.definition.graph().predecessors(task);
            let has_ended = |&before: &TaskIndex| run.tasks[before as usize].progress.state.is_final();
            let is_justified = match (record.progress.state, &record.progress.reason) {
                (TaskState::Pending, _) => !predecessors.iter().all(has_ended),
                (TaskState::Waiting, Some(Reason::Slot(group))) => {
                    state == RunState::Running && waits_for_worker(group)
                }
                (TaskState::Waiting, Some(Reason::PoolSlot(slot))) => {
                    state == RunState::Running
                        && (waits_for_worker(&slot.0) || links::free_pool_slots(disk) == 0)
                }
                (
                    TaskState::Waiting,
                    Some(Reason::Retry(at) | Reason::Delay(at) | Reason::Sleep(at) | Reason::Until(at)),
                ) => *at > now,
                (TaskState::Waiting, Some(Reason::Approval(_))) => true,
                (TaskState::Waiting, Some(Reason::Turn)) => {
                    links::is_line_full(run, task) || state != RunState::Running
                }
                (TaskState::Waiting, Some(Reason::Awaiting(Some(awaited))))
                    if *awaited.workflow == *SCHEDULED =>
                {
                    awaited.run.is_none_or(|run| disk.runs[&run].record.state != RunState::Succeeded)
                }
                (TaskState::Waiting, Some(Reason::Awaiting(Some(_)))) => !links::is_dependency_met(
                    disk,
                    WORKFLOWS[1],
                    run.version.definition.task(task).kind.as_ref(),
                ),
                (TaskState::Running, _) if !run.version.definition.task(task).needs_worker() => {
                    links::children_follow(disk, run, task);
                    true
                }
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
    let by_hand = disk
        .runs
        .values()
        .filter(|run| run.record.trigger == Trigger::Manual && run.record.mode != Mode::Marked);
    let by_hand = by_hand.map(|run| &run.record.id).collect();
    assert_eq!(acknowledged, by_hand, "there is not exactly one run for each start");
    for run in disk.runs.values() {
        let workflow = &run.version.definition;
        assert!(run.record.state.is_final(), "run {} never ended", run.record.id);
        assert_eq!(
            run.record.state == RunState::Succeeded,
            workflow.indexes().all(|task| has_passed(run, task)),
            "{run:?}"
        );
        // A parent pauses, stops and retries its children.
        let was_controlled =
            client.controlled.contains(&run.record.id) || matches!(run.record.trigger, Trigger::Parent(_));
        for task in workflow.indexes().filter(|_| follows_its_graph(disk, run, client)) {
            outcome_follows_from_edges(run, task);
            if workflow.task(task).needs_worker() && run.record.mode != Mode::Dry {
                outcome_follows_from_attempts(run, task, was_controlled, may_lose);
            }
        }
    }
}

fn outcome_follows_from_edges(run: &StoredRun, task: TaskIndex) {
    let expected = match run.tasks[task as usize].progress.state {
        TaskState::Stopped => return,
        TaskState::UpstreamFailed => Standing::Blocked,
        TaskState::Skipped => Standing::Skipped,
        _ => Standing::Free,
    };
    assert_eq!(standing(run, task), expected, "task {task} of {run:#?}");
}

fn outcome_follows_from_attempts(run: &StoredRun, task: TaskIndex, was_controlled: bool, may_lose: bool) {
    let (workflow, record) = (&run.version.definition, &run.tasks[task as usize]);
    let (policy, state) = (workflow.policy(task), record.progress.state);
    let count = |wanted| record.attempts.iter().filter(|attempt| attempt.state == wanted).count() as u32;
    assert_eq!(count(AttemptState::Running), 0);
    assert!(may_lose || count(AttemptState::Lost) == 0, "losing only a master lost an attempt");
    if let Some(until) = &workflow.task(task).until {
        return outcome_follows_from_tries(record, until, was_controlled);
    }
    // A retry redoes a task that succeeded only if it may have run because of a failure.
    let sees_failures = |task| {
        let spec = workflow.task(task);
        matches!(spec.kind, Some(TaskKind::Condition(_)))
            || spec.after.iter().any(|edge| edge.guard().is_some_and(|guard| guard.on.is_some()))
    };
    if !was_controlled || !upstream_of(run, task).into_iter().chain([task]).any(sees_failures) {
        assert_eq!(count(AttemptState::Succeeded), u32::from(state == TaskState::Succeeded), "{run:#?}");
    }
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
        // Every failure here has exit code 1. A timeout or a loss has none.
        let chosen = if policy.retry_on.is_some_and(|codes| codes.contains(&1)) {
            count(AttemptState::Failed)
        } else {
            0
        };
        let failures =
            count(AttemptState::Failed) + count(AttemptState::TimedOut) + count(AttemptState::Lost)
                - forgiven;
        let has_given_up = policy.retry_on.is_some() && failures > chosen;
        let was_the_last = failures == chosen + 1 && state != TaskState::Succeeded;
        assert!(!has_given_up || was_the_last, "retried without a chosen exit code");
        assert!(
            state != TaskState::Failed || charged == policy.retries + 1 || has_given_up,
            "failed with retries left"
        );
    }
}

fn outcome_follows_from_tries(record: &TaskRecord, until: &Until, was_controlled: bool) {
    let Some(last) = record.attempts.last() else { return };
    let is_met =
        |attempt: &AttemptRecord| attempt.state == AttemptState::Succeeded && attempt.message.is_none();
    assert!(record.progress.state != TaskState::Succeeded || is_met(last), "succeeded too early: {record:?}");
    if was_controlled {
        return;
    }
    let gives_up_at = record.attempts[0].started_at + until.timeout().unwrap();
    let is_too_early = |attempt: &AttemptRecord| match until.condition() {
        Some(_) => attempt.state == AttemptState::Succeeded,
        None => attempt.state == AttemptState::Failed,
    };
    for pair in record.attempts.windows(2) {
        assert!(!is_met(&pair[0]), "tried again after it held");
        let ended_at = pair[0].ended_at.unwrap();
        let is_due =
            ended_at < gives_up_at && (ended_at + until.every()).min(gives_up_at) <= pair[1].started_at;
        assert!(!is_too_early(&pair[0]) || is_due, "a try came at the wrong time: {record:?}");
    }
    let has_given_up = record.progress.state == TaskState::Failed && is_too_early(last);
    assert!(!has_given_up || gives_up_at <= last.ended_at.unwrap(), "gave up with time left");
}
