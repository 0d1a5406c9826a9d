//! Holds what clients were told, what the API shows and what tasks wrote against each other.

use std::collections::BTreeMap;

use iruka_tests::{Run, Task};

use super::load::{GRAPHS, Start};

/// A lost attempt is tried again three times.
const MOST_LOSSES: usize = 4;

/// What one task's attempts wrote, in order.
type Entries<'a> = Vec<Entry<'a>>;
type Ledger<'a> = BTreeMap<(i64, &'a str), Entries<'a>>;

#[derive(Debug)]
struct Entry<'a> {
    line: usize,
    attempt: u32,
    event: &'a str,
}

/// `runs` are all that the API lists, and have ended.
pub fn breaches(starts: &[Start], runs: &[Run], lines: &[String]) -> Vec<String> {
    let mut breaches = breaches_of_starts(starts, runs);
    let mut ledger = read(lines);
    for run in runs {
        let graph = GRAPHS.iter().find(|graph| graph.name == run.workflow).expect("one of the graphs");
        let entries: BTreeMap<_, _> = graph
            .tasks
            .iter()
            .map(|&(name, ..)| (name, ledger.remove(&(run.id, name)).unwrap_or_default()))
            .collect();
        for &(name, _, after) in graph.tasks {
            let (task, written) = (run.task(name), &entries[name]);
            let is_in_order = |first: &Entry| {
                after.iter().all(|before| {
                    success(run.task(before), &entries[before]).is_some_and(|end| end < first.line)
                })
            };
            let order =
                (written.first().is_none_or(is_in_order), "it started before a predecessor had succeeded");
            for (_, breach) in checks(task, written).into_iter().chain([order]).filter(|(holds, _)| !holds) {
                breaches.push(format!("run {}, task {name}: {breach}\n  {written:?}\n  {task:?}", run.id));
            }
        }
        let is_excused = run.state == "failed" && run.tasks.iter().any(was_lost_too_often);
        if !is_excused && (run.state != "succeeded" || run.tasks.iter().any(|task| task.state != "succeeded"))
        {
            breaches.push(format!("run {} did not succeed: {run:?}", run.id));
        }
    }
    breaches
        .extend(ledger.keys().map(|(run, task)| format!("task {task} ran for run {run}, which is unknown")));
    breaches
}

fn breaches_of_starts(starts: &[Start], runs: &[Run]) -> Vec<String> {
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    runs.iter().for_each(|run| by_key.entry(&run.params["key"]).or_default().push(run.id));
    let mut breaches = Vec::new();
    for Start { key, runs: told, .. } in starts {
        let made = by_key.remove(key).unwrap_or_default();
        if told.iter().any(|&run| made != [run]) {
            breaches.push(format!("start {key} was answered with {told:?}, and made the runs {made:?}"));
        }
    }
    breaches.extend(by_key.values().map(|runs| format!("nobody started the runs {runs:?}")));
    breaches
}

fn read(lines: &[String]) -> Ledger<'_> {
    let mut ledger = Ledger::new();
    for (line, text) in lines.iter().enumerate() {
        let [event, run, task, attempt] = text.split(' ').collect::<Vec<_>>()[..] else { panic!("{text}") };
        let entry = Entry { line, attempt: attempt.parse().expect(text), event };
        ledger.entry((run.parse().expect(text), task)).or_default().push(entry);
    }
    ledger
}

/// Whether each holds, and what it means if not.
fn checks(task: &Task, written: &[Entry]) -> [(bool, &'static str); 6] {
    let count =
        |attempt, event| written.iter().filter(|it| it.attempt == attempt && it.event == event).count();
    let is_shown = |entry: &Entry| task.attempts.iter().any(|attempt| attempt.number == entry.attempt);
    let ended_as_shown = task.attempts.iter().all(|attempt| match &*attempt.state {
        "succeeded" => count(attempt.number, "end") == 1,
        "failed" => count(attempt.number, "fail") == 1,
        // It may never have started, or have ended without anyone hearing of it.
        state => state == "lost",
    });
    let successes = task.attempt_states().into_iter().filter(|state| *state == "succeeded").count();
    [
        (written.iter().all(|entry| count(entry.attempt, "start") <= 1), "an attempt started twice"),
        (written.iter().all(|entry| entry.event != "overlap"), "an attempt met processes of another"),
        (written.is_sorted_by_key(|entry| entry.attempt), "an attempt went on after the next had started"),
        (written.iter().all(is_shown), "an attempt ran that the API does not show"),
        (ended_as_shown, "an attempt did not end as the API shows"),
        (successes == usize::from(task.state == "succeeded"), "its state is not that of its attempts"),
    ]
}

/// The line on which the attempt that succeeded wrote its end.
fn success(task: &Task, written: &[Entry]) -> Option<usize> {
    let attempt = task.attempts.iter().find(|attempt| attempt.state == "succeeded")?;
    Some(written.iter().find(|entry| entry.attempt == attempt.number && entry.event == "end")?.line)
}

fn was_lost_too_often(task: &Task) -> bool {
    task.attempt_states().into_iter().filter(|state| *state == "lost").count() >= MOST_LOSSES
}
