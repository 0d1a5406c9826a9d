//! One attempt's process, from its start to its outcome.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, PipeReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use iruka_model::AttemptId;
use iruka_proto::internal::Ending;
use rustix::fs::OFlags;
use rustix::process::Signal;

use super::protocol::{CUT_OFF, Outcome, Process, Variable};
use super::scratch::Scratch;
use super::{GRACE, launcher};
use crate::capture::Capture;

const BETWEEN_KILLS: Duration = Duration::from_millis(100);

pub struct Attempt {
    pub id: AttemptId,
    pub pipe: PipeReader,
    pub capture: Capture,
    pub scratch: Scratch,
    /// Whether what it has written is due to be announced.
    pub announcing: bool,
    /// Of the main process.
    pub exit: Option<ExitStatus>,
    /// Set if it was told to end before the main process had exited.
    pub cut_short: Option<Cut>,
}

/// Why an attempt is ended before its time.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    Cancelled,
    Shutdown,
    Deadline,
}

/// The command, and the pipe that its output will arrive in.
pub fn command(
    process: &Process,
    environment: &[Variable],
    scratch: &Scratch,
) -> io::Result<(Command, PipeReader)> {
    let folder =
        process.work_dir.as_ref().map_or(&*scratch.work, |folder| Path::new(OsStr::from_bytes(folder)));
    let mut command = Command::new(OsStr::from_bytes(&process.program));
    command.args(&process.arguments).arg(&scratch.script).current_dir(folder);
    command.env_clear().envs(environment.iter().map(Variable::pair)).envs(&process.variables);
    command.env("PWD", folder).env("IRUKA_OUTPUT", &scratch.output);
    if let Some(name) = &process.search_path {
        let mut entries =
            OsString::from(if folder.as_os_str().as_bytes().contains(&b':') { ".".as_ref() } else { folder });
        if let Some((_, Some(rest))) = command.get_envs().find(|(other, _)| *other == name.as_str()) {
            entries.extend([OsStr::new(":"), rest]);
        }
        command.env(name, entries);
    }
    if let Some(account) = &process.account {
        command = launcher::command(&command, folder, account)?;
    }
    let (pipe, writer) = io::pipe()?;
    rustix::fs::fcntl_setfl(&pipe, OFlags::NONBLOCK)?;
    command.stderr(writer.try_clone()?).stdout(writer);
    Ok((command, pipe))
}

impl Attempt {
    /// Reads once. Gives how much it read, or nothing if the pipe has ended.
    pub fn read(&mut self, buffer: &mut [u8]) -> Option<usize> {
        match self.pipe.read(buffer) {
            Ok(read @ 1..) => {
                self.capture.write(&buffer[..read]);
                Some(read)
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Some(0),
            Ok(0) | Err(_) => None,
        }
    }

    /// Takes what is in the pipe now, without waiting for its end, which a survivor could put off for ever.
    pub fn finish(mut self, survivors: bool, buffer: &mut [u8]) -> (Outcome, Scratch) {
        let mut unread = rustix::io::ioctl_fionread(&self.pipe).unwrap_or(0) as usize;
        while unread > 0
            && let Some(read @ 1..) = self.read(buffer)
        {
            unread = unread.saturating_sub(read);
        }
        let signal = self.exit.and_then(|exit| exit.signal());
        let succeeded = self.exit.is_some_and(|exit| exit.success());
        let ending = match self.cut_short {
            Some(Cut::Cancelled) => Ending::Cancelled,
            Some(Cut::Shutdown | Cut::Deadline) => Ending::Lost,
            None if succeeded => Ending::Succeeded,
            None => Ending::Failed,
        };
        let mut outcome = Outcome::new(ending);
        outcome.exit_code = signal.map(|signal| 128 + signal).or_else(|| self.exit?.code());
        outcome.message = match (ending, signal) {
            _ if survivors => Some("some of the task's processes could not be killed".into()),
            _ if self.cut_short == Some(Cut::Deadline) => Some(CUT_OFF.into()),
            (Ending::Lost, _) => Some("the worker shut down while the task was running".into()),
            (Ending::Failed, Some(signal)) => Some(match signal_hook::low_level::signal_name(signal) {
                Some(name) => format!("killed by {name}"),
                None => format!("killed by signal {signal}"),
            }),
            _ => None,
        };
        (self.capture.finish(outcome, Some(&self.scratch.output)), self.scratch)
    }
}

/// The steps that end an attempt's processes: TERM once, then KILL until they are gone or time is up.
pub struct Teardown {
    pub due: Instant,
    terminated: Option<Instant>,
}

impl Teardown {
    pub fn starting(due: Instant) -> Self {
        Self { due, terminated: None }
    }

    /// Goes straight to KILL, unless it is there already.
    pub fn hurry(&mut self, now: Instant) {
        if self.terminated.is_none_or(|terminated| self.due <= terminated + GRACE) {
            *self = Self { due: now, terminated: Some(now.checked_sub(GRACE).unwrap_or(now)) };
        }
    }

    /// The signal to send now that it is due, or nothing when it is time to give up.
    pub fn step(&mut self, now: Instant) -> Option<Signal> {
        let Some(terminated) = self.terminated else {
            *self = Self { due: now + GRACE, terminated: Some(now) };
            return Some(Signal::TERM);
        };
        // Judged by when it was due, so that a keeper that was frozen still sends KILL.
        let overdue = self.due >= terminated + 2 * GRACE;
        self.due += BETWEEN_KILLS;
        (!overdue).then_some(Signal::KILL)
    }
}
