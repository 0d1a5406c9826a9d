//! The ranges of settings, and the kinds of task that they apply to.

use std::fmt::Display;
use std::ops::RangeInclusive;

use bytesize::ByteSize;

use super::{Place, Review, check_name, quoted};
use crate::spec::{Task, TaskKind, TaskSettings, Until, bytes_of_memory};
use crate::{Duration, limits};

impl Review<'_> {
    pub(super) fn settings(&mut self, settings: &TaskSettings, place: &Place) {
        self.range(place, "retries", settings.retries, 0..=limits::RETRIES);
        self.range(place, "retry_backoff", settings.retry_backoff, 1.0..=limits::BACKOFF.into());
        self.duration(place, "retry_delay", settings.retry_delay);
        self.duration(place, "timeout", settings.timeout);
        self.duration(place, "delay", settings.delay);
        self.duration(place, "warn_after", settings.warn_after);
        for (index, path) in settings.resources.iter().flatten().enumerate() {
            self.check(&place.key("resources").index(index), crate::resource::check_named(path));
        }
        self.range(place, "cpu", settings.cpu, limits::CORES);
        if settings.memory.as_deref().is_some_and(|memory| bytes_of_memory(memory).is_none()) {
            let [least, most] =
                [limits::MEMORY_BYTES.start(), limits::MEMORY_BYTES.end()].map(|end| ByteSize(*end));
            let message =
                format!("`memory` must be a size such as `512MiB` or `2GiB`, from {least:.0} to {most:.0}");
            self.refuse(&place.key("memory"), message);
        }
        if let Some(codes) = &settings.retry_on {
            if codes.is_empty() {
                let message = "`retry_on` needs an exit code; for no retries, write `retries: 0`";
                self.refuse(&place.key("retry_on").index(0), message.into());
            }
            let allowed = 1..=limits::EXIT_CODE;
            self.range(
                place,
                "retry_on",
                codes.iter().copied().find(|code| !allowed.contains(code)),
                allowed,
            );
        }
        for (key, what, name) in [
            ("worker_group", "worker group", &settings.worker_group),
            ("pool", "pool", &settings.pool),
            ("environment", "environment", &settings.environment),
        ] {
            if let Some(name) = name {
                self.check(&place.key(key), check_name(what, name));
            }
        }
    }

    pub(super) fn task_settings(&mut self, name: &str, task: &Task, place: &Place) {
        let settings = &task.settings;
        self.settings(settings, place);
        if matches!(task.kind, Some(TaskKind::Unsupported(_))) {
            // Its settings are for whatever is written in its place.
            return;
        }
        if task.needs_worker() {
            if settings.retry_on.is_some() && task.policy(&self.spec.defaults).retries == 0 {
                let message = "`retry_on` does nothing without `retries`";
                self.warnings.push(place.key("retry_on").mistake(message.into()));
            }
            self.process_settings(name, task, place);
            task.until.iter().for_each(|until| self.until(until, settings, place));
            return;
        }
        let for_workers = [
            ("until", task.until.is_some()),
            ("env", !task.env.is_empty()),
            ("retry_on", settings.retry_on.is_some()),
            ("worker_group", settings.worker_group.is_some()),
            ("pool", settings.pool.is_some()),
            ("on_lost", settings.on_lost.is_some()),
            ("fail_fast", settings.fail_fast.is_some()),
            ("resources", settings.resources.is_some()),
            ("environment", settings.environment.is_some()),
            ("cpu", settings.cpu.is_some()),
            ("memory", settings.memory.is_some()),
        ];
        for (key, _) in for_workers.into_iter().filter(|&(_, is_set)| is_set) {
            let fix = match task.kind.as_ref().and_then(|kind| kind.callee()) {
                Some(_) => "set it in the workflow that is called",
                None => "drop it",
            };
            let message =
                format!("`{key}` is for tasks that a worker runs, which {} is not; {fix}", quoted(name));
            // A task with no kind is often one whose script is yet to be written.
            let found = if task.kind.is_some() { &mut self.mistakes } else { &mut self.warnings };
            found.push(place.key(key).mistake(message));
        }
    }

    fn process_settings(&mut self, name: &str, task: &Task, place: &Place) {
        let is_idle = !task.kind.as_ref().is_some_and(TaskKind::may_start_process);
        for key in task.settings.for_processes().filter(|_| is_idle) {
            let message = format!(
                "`{key}` does nothing, since {} starts no process on its worker; drop it",
                quoted(name)
            );
            self.warnings.push(place.key(key).mistake(message));
        }
    }

    fn until(&mut self, until: &Until, settings: &TaskSettings, place: &Place) {
        self.range(
            &place.key("until"),
            "every",
            Some(until.every()),
            Until::SHORTEST_WAIT..=limits::DURATION,
        );
        self.duration(&place.key("until"), "timeout", until.timeout());
        if until.condition().is_none() && settings.retries.is_some_and(|retries| retries > 0) {
            let message =
                "`retries` does nothing here, since an `until` with no `if` repeats after any failure";
            self.warnings.push(place.key("retries").mistake(message.into()));
        }
    }

    pub(super) fn sleep(&mut self, length: Duration, task: &Task, place: &Place) {
        self.duration(place, "sleep", Some(length));
        if let Some(timeout) = task.policy(&self.spec.defaults).timeout.filter(|&timeout| timeout <= length) {
            let message = format!("a sleep of {length} does not end within a `timeout` of {timeout}");
            self.warnings.push(place.key("timeout").mistake(message));
        }
    }

    pub(super) fn duration(&mut self, place: &Place, key: &str, duration: Option<Duration>) {
        self.range(place, key, duration, Duration::default()..=limits::DURATION);
    }

    pub(super) fn range<T: PartialOrd + Display>(
        &mut self,
        place: &Place,
        key: &str,
        value: Option<T>,
        range: RangeInclusive<T>,
    ) {
        if value.is_some_and(|value| !range.contains(&value)) {
            self.refuse(
                &place.key(key),
                format!("`{key}` must be from {} to {}", range.start(), range.end()),
            );
        }
    }
}
