//! Starts a task through a process that places its resources, enters its cgroups, becomes its OS user, and
//! then becomes the task.
//!
//! Doing that between `fork` and `exec` would have the keeper wait for a long copy, or for a process that the
//! user can stop.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use prost::Message;
use rustix::fs::{Gid, MemfdFlags, Uid};

use super::protocol::{Account, FAILURE_FILE, Placed, Process, Variable};
use super::{cgroups, lent, placing};

pub const ARGUMENT: &str = "--as-launcher";
/// What a shell exits with when it cannot run a command.
const CANNOT_RUN: i32 = 126;

/// It comes on standard input. Anyone can read arguments, and a variable such as `LD_PRELOAD` would act on the
/// launcher while that is still root.
#[derive(Message)]
struct Order {
    #[prost(message, optional, tag = 1)]
    account: Option<Account>,
    #[prost(bytes = "vec", tag = 2)]
    program: Vec<u8>,
    #[prost(bytes = "vec", repeated, tag = 3)]
    arguments: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = 4)]
    variables: Vec<Variable>,
    #[prost(bytes = "vec", tag = 5)]
    folder: Vec<u8>,
    #[prost(bytes = "vec", tag = 6)]
    scratch: Vec<u8>,
    #[prost(message, repeated, tag = 7)]
    resources: Vec<Placed>,
    #[prost(bytes = "vec", repeated, tag = 8)]
    cgroups: Vec<Vec<u8>>,
}

/// A command that runs `task`, which inherits no variables, in `folder`.
pub fn command(
    task: &Command,
    process: &Process,
    folder: &Path,
    scratch: &Path,
    cgroups: &[PathBuf],
) -> io::Result<Command> {
    let bytes = |text: &OsStr| text.as_bytes().to_vec();
    let variable = |(name, value): (_, Option<_>)| Some(Variable { name: bytes(name), value: bytes(value?) });
    let order = Order {
        account: process.account.clone(),
        program: bytes(task.get_program()),
        arguments: task.get_args().map(bytes).collect(),
        variables: task.get_envs().filter_map(variable).collect(),
        folder: bytes(folder.as_os_str()),
        scratch: bytes(scratch.as_os_str()),
        resources: process.resources.clone(),
        cgroups: cgroups.iter().map(|cgroup| bytes(cgroup.as_os_str())).collect(),
    };
    let mut input = File::from(rustix::fs::memfd_create("order", MemfdFlags::CLOEXEC)?);
    input.write_all(&order.encode_to_vec())?;
    input.rewind()?;
    let mut launcher = Command::new("/proc/self/exe");
    launcher.arg0("iruka-launcher").arg(ARGUMENT).env_clear().stdin(input);
    Ok(launcher)
}

pub fn run() -> ! {
    let Err(error) = launch();
    eprintln!("{error:#}");
    std::process::exit(CANNOT_RUN)
}

fn launch() -> anyhow::Result<Infallible> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let order = Order::decode(&input[..])?;
    if let Err(error) = order.prepare() {
        fs::write(path(&order.scratch).join(FAILURE_FILE), format!("{error:#}")).ok();
        return Err(error);
    }
    let (folder, program) = (path(&order.folder), path(&order.program));
    if let Some(account) = &order.account {
        let name = &account.name;
        assume(account).with_context(|| format!("cannot become the OS user `{name}`"))?;
        std::env::set_current_dir(folder).with_context(|| {
            format!(
                "the OS user `{name}` cannot enter the working folder {}; open the worker's --work-dir, or \
                 without one its TMPDIR, to that user",
                folder.display()
            )
        })?;
    }
    let error = Command::new(program)
        .args(order.arguments.iter().map(|argument| OsStr::from_bytes(argument)))
        .envs(order.variables.iter().map(Variable::pair))
        .current_dir(folder)
        .exec();
    let user = order.account.map(|account| format!(" as the OS user `{}`", account.name));
    Err(error).with_context(|| format!("cannot start {}{}", program.display(), user.unwrap_or_default()))
}

impl Order {
    /// With the keeper's own rights. The copies come first, so that they do not count towards a limit.
    fn prepare(&self) -> anyhow::Result<()> {
        placing::place(&self.resources, path(&self.folder), self.account.as_ref())?;
        if let Some(account) = &self.account {
            lent::hand_over(path(&self.scratch), account)
                .with_context(|| format!("cannot give the task's files to the OS user `{}`", account.name))?;
        }
        self.cgroups.iter().map(|cgroup| path(cgroup)).try_for_each(|cgroup| {
            cgroups::join(cgroup).with_context(|| format!("cannot enter the cgroup {}", cgroup.display()))
        })
    }
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// This process has one thread, so that thread's identity is the whole of it.
fn assume(account: &Account) -> io::Result<()> {
    let (user, group) = (Uid::from_raw(account.user), Gid::from_raw(account.group));
    // Or the task could not open `/dev/stdout`.
    rustix::fs::fchown(io::stdout(), Some(user), Some(group))?;
    rustix::thread::set_thread_groups(&Vec::from_iter(account.groups.iter().copied().map(Gid::from_raw)))?;
    rustix::thread::set_thread_res_gid(group, group, group)?;
    rustix::thread::set_thread_res_uid(user, user, user)?;
    // A service manager can arrange for these to outlast the change.
    let none = rustix::thread::CapabilitySet::empty();
    let none = rustix::thread::CapabilitySets { effective: none, permitted: none, inheritable: none };
    Ok(rustix::thread::set_capabilities(None, none)?)
}
