//! One module for each kind of task. A kind turns an assignment into `Work`.

mod echo;
mod publish;
mod python;
mod shell;

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use futures::future::BoxFuture;
use iruka_expr::{Lookup, RenderError};
use iruka_model::attempt::Assignment;
use iruka_model::spec::TaskKind;
use iruka_model::{Values, limits};

use crate::capture::masked;
use crate::credentials::{AllowedSecrets, Credentials};
use crate::environment::Environment;
use crate::keeper::protocol::{Outcome, Process};
use crate::os_user::OsUser;
use crate::publishers::Publishers;

/// The longest text with all its values written in, each at its most heavily escaped.
const RENDERED_BYTES: usize = limits::TEXT_BYTES + 6 * limits::VALUES_BYTES;
const PATH_IF_UNSET: &str = "/usr/local/bin:/usr/bin:/bin";

pub enum Work {
    /// The keeper runs it, so it can outlive the worker.
    Process(Box<Process>),
    /// The worker's loop polls it, so it must not block. It is dropped to cancel it.
    Future(BoxFuture<'static, Outcome>),
}

/// What every attempt on this worker shares.
pub struct Host {
    pub environment: Environment,
    pub work_dir: Option<PathBuf>,
    pub log_limit: u64,
    pub allowed_secrets: AllowedSecrets,
    pub require_run_as: bool,
    pub publishers: Publishers,
}

/// Whether preparing it may block.
pub fn is_slow_to_prepare(assignment: &Assignment) -> bool {
    assignment.run_as.is_some() || assignment.credentials.iter().any(Credentials::is_slow)
}

/// An error is the message that the attempt fails with.
pub fn prepare(mut assignment: Assignment, host: &Host) -> Result<Work, String> {
    let mut credentials =
        Credentials::open(&assignment.credentials, &assignment.workspace, &host.allowed_secrets)?;
    assignment.values.append(&mut credentials.values);
    match by_kind(&assignment, &credentials, host).map_err(|why| masked(&credentials.secrets, why))? {
        Work::Process(process) => {
            Ok(Work::Process(Box::new(Process { secrets: credentials.secrets, ..*process })))
        }
        future => Ok(future),
    }
}

fn by_kind(assignment: &Assignment, credentials: &Credentials, host: &Host) -> Result<Work, String> {
    match &assignment.kind {
        TaskKind::Shell(script) => shell::prepare(script, assignment, host),
        TaskKind::Python(program) => python::prepare(program, assignment, host),
        TaskKind::Echo(text) => echo::prepare(text, assignment, &credentials.secrets, host),
        TaskKind::Publish(publish) => publish::prepare(publish, assignment, credentials, host),
        _ => Err("this kind of task is the leader's own to run".to_owned()),
    }
}

type Renderer = fn(&str, Lookup<'_>, usize) -> Result<String, RenderError>;

fn render(renderer: Renderer, template: &str, values: &Values) -> Result<String, String> {
    renderer(template, &|name| values.get(name).map(String::as_str), RENDERED_BYTES)
        .map_err(|error| error.to_string())
}

impl Host {
    /// A process that lacks only its program, arguments and script.
    fn process(&self, assignment: &Assignment) -> Result<Process, String> {
        let user = match &assignment.run_as {
            Some(name) => OsUser::find(name)?,
            None if self.require_run_as => {
                return Err(format!(
                    "this worker has --require-run-as, and workspace `{}` has no OS user; a system administrator \
                     grants one with `iruka workspace grant --run-as`",
                    assignment.workspace
                ));
            }
            None => OsUser::default(),
        };
        Ok(Process {
            variables: self.environment.additions(assignment, &user.variables)?,
            account: user.account,
            work_dir: self.work_dir.as_ref().map(|folder| folder.as_os_str().as_bytes().to_vec()),
            log_limit: self.log_limit,
            ..Process::default()
        })
    }

    /// Looks in `task_path`, or without one in the worker's `PATH`. Only an absolute path is spawned without
    /// a `fork`.
    fn find_program(&self, name: &str, task_path: Option<&String>) -> Result<Vec<u8>, String> {
        let path =
            task_path.map(OsStr::new).or(self.environment.get("PATH")).unwrap_or(PATH_IF_UNSET.as_ref());
        let base = self.work_dir.as_deref().unwrap_or(Path::new(""));
        let runnable = |file: &PathBuf| {
            file.is_absolute()
                && file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let found = std::env::split_paths(path).map(|folder| base.join(folder).join(name)).find(runnable);
        found
            .map(|file| file.into_os_string().into_vec())
            .ok_or_else(|| format!("`{name}` was not found on this worker; PATH is {}", path.display()))
    }
}
