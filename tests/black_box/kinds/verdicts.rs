//! Asserts how the tasks of a run have ended.

use iruka_tests::{Run, Server, assert_contains};

/// Each of `failures` has failed with its text in the log. Every other task has succeeded.
#[track_caller]
pub fn assert_failures(server: &Server, run: &Run, failures: &[(&str, &str)]) {
    for task in &run.tasks {
        let log = server.api.log(run.id, &task.name);
        let expected = failures.iter().find(|(name, _)| *name == task.name);
        assert_eq!(task.state, if expected.is_some() { "failed" } else { "succeeded" }, "{task:?}\n{log}");
        expected.into_iter().for_each(|(_, text)| assert_contains!(log, text));
    }
    failures.iter().for_each(|(name, _)| assert_eq!(run.task(name).state, "failed"));
}

#[track_caller]
pub fn outputs<'a>(run: &'a Run, task: &str) -> Vec<(&'a str, &'a str)> {
    run.task(task).outputs.iter().map(|(name, value)| (&**name, &**value)).collect()
}
