use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyword::keyword;
use crate::{Duration, Name, limits};

/// How a task is scheduled. Each setting can stand in a task or under `defaults`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskSettings {
    /// How many more attempts follow a failure. Default: 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = limits::RETRIES))]
    pub retries: Option<u32>,
    /// The wait before the first retry. Default: none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_delay: Option<Duration>,
    /// What each further wait is multiplied by; waits stop growing at one day. Default: 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = limits::BACKOFF))]
    pub retry_backoff: Option<f64>,
    /// Retry only after these exit codes. Default: after any failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(inner(range(min = 1, max = limits::EXIT_CODE)))]
    pub retry_on: Option<Vec<i32>>,
    /// How long the task waits, once it could start, before it does. Default: none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay: Option<Duration>,
    /// How long one attempt may run before it is ended and counts as a failure. Default, or `0s`: no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Which task of a run goes first when slots are short. Default: `medium`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    /// The workers that the task may go to. Default: `default`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker_group: Option<Name>,
    /// A pool of the workspace, which limits how many of its tasks run at once. Default: none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<Name>,
    /// What follows once the last attempt has failed. Default: `block`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<OnFailure>,
    /// What follows when an attempt disappears with its worker. Default: `retry`, or `fail` for a task whose
    /// work goes on elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_lost: Option<OnLost>,
    /// Whether a `shell` script ends at its first failing command or pipe. If not, the last command decides.
    /// Default: true.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fail_fast: Option<bool>,
    /// How long one attempt may run before an alert is sent. It goes on. Default, or `0s`: no alert.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warn_after: Option<Duration>,
    /// Resources of the workspace, each a file or a folder, to place in the task's working folder. Default: none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resources: Option<Vec<String>>,
    /// An environment of the workspace, whose variables and set-up text come first. Default: none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<Name>,
    /// How many cores the task's processes may keep busy, such as 0.5. Default: no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<f64>,
    /// How much memory the task's processes may use, such as `2GiB`. Default: no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<String>,
}

/// A task's settings with every default filled in.
#[derive(Clone, Copy, Debug)]
pub struct Policy<'a> {
    pub retries: u32,
    pub retry_delay: Duration,
    pub retry_backoff: f64,
    pub retry_on: Option<&'a [i32]>,
    pub delay: Option<Duration>,
    pub timeout: Option<Duration>,
    pub priority: Priority,
    pub worker_group: &'a str,
    pub pool: Option<&'a Name>,
    pub on_failure: OnFailure,
    pub on_lost: OnLost,
    pub fail_fast: bool,
    pub warn_after: Option<Duration>,
    pub resources: &'a [String],
    pub environment: Option<&'a Name>,
    pub cpu: Option<f64>,
    pub memory: Option<&'a str>,
}

impl TaskSettings {
    pub const DEFAULT_GROUP: &str = "default";

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The keys that are set here and act only on a process.
    pub fn for_processes(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("environment", self.environment.is_some()),
            ("cpu", self.cpu.is_some()),
            ("memory", self.memory.is_some()),
        ];
        keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key))
    }

    pub fn over<'a>(&'a self, defaults: &'a Self) -> Policy<'a> {
        let worker_group = self.worker_group.as_deref().or(defaults.worker_group.as_deref());
        Policy {
            retries: self.retries.or(defaults.retries).unwrap_or(0),
            retry_delay: self.retry_delay.or(defaults.retry_delay).unwrap_or_default(),
            retry_backoff: self.retry_backoff.or(defaults.retry_backoff).unwrap_or(1.0),
            retry_on: self.retry_on.as_deref().or(defaults.retry_on.as_deref()),
            delay: self.delay.or(defaults.delay).filter(|delay| delay.millis() > 0),
            pool: self.pool.as_ref().or(defaults.pool.as_ref()),
            timeout: self.timeout.or(defaults.timeout).filter(|timeout| timeout.millis() > 0),
            priority: self.priority.or(defaults.priority).unwrap_or_default(),
            worker_group: worker_group.unwrap_or(Self::DEFAULT_GROUP),
            on_failure: self.on_failure.or(defaults.on_failure).unwrap_or_default(),
            on_lost: self.on_lost.or(defaults.on_lost).unwrap_or_default(),
            fail_fast: self.fail_fast.or(defaults.fail_fast).unwrap_or(true),
            warn_after: self.warn_after.or(defaults.warn_after).filter(|after| after.millis() > 0),
            resources: self.resources.as_deref().or(defaults.resources.as_deref()).unwrap_or_default(),
            environment: self.environment.as_ref().or(defaults.environment.as_ref()),
            cpu: self.cpu.or(defaults.cpu),
            memory: self.memory.as_deref().or(defaults.memory.as_deref()),
        }
    }
}

impl Policy<'_> {
    pub fn memory_bytes(&self) -> Option<u64> {
        self.memory.and_then(bytes_of_memory)
    }
}

/// `None` unless it is a size that `memory` may have.
pub(crate) fn bytes_of_memory(text: &str) -> Option<u64> {
    text.parse().ok().map(|ByteSize(bytes)| bytes).filter(|bytes| limits::MEMORY_BYTES.contains(bytes))
}

// Declared most urgent first, which is the order that queues sort by.
keyword! {
    pub enum Priority {
        Highest,
        High,
        #[default]
        Medium,
        Low,
        Lowest,
    }
}

keyword! {
    pub enum OnFailure {
        /// The tasks after this one do not run. Other branches finish, then the run fails.
        #[default]
        Block,
        /// Every other task is stopped, and the run fails.
        StopRun,
        /// The tasks after this one run, and the run can still succeed.
        Ignore,
        /// The run pauses. Resuming it tries the task again.
        Pause,
    }
}

keyword! {
    pub enum OnLost {
        /// Try again without using a retry, three times at most.
        #[default]
        Retry,
        /// Count it as an ordinary failure.
        Fail,
    }
}

keyword! {
    pub enum Overlap {
        /// It runs beside them.
        #[default]
        Parallel,
        /// It waits its turn.
        Wait,
        /// It is stopped at once, and runs nothing.
        Discard,
        /// They are stopped, and it starts once they have ended.
        Replace,
    }
}
