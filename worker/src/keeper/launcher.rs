//! Starts a task as another OS user, through a process that becomes that user and then the task.
//!
//! Doing that between `fork` and `exec` would have the keeper wait for a process that the user can stop.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::Context;
use prost::Message;
use rustix::fs::{Gid, MemfdFlags, Uid};

use super::protocol::{Account, Variable};

pub const ARGUMENT: &str = "--as-launcher";
/// What a shell exits with when it cannot run a command.
const CANNOT_RUN: i32 = 126;

/// It comes on standard input. Anyone can read arguments, and a variable such as `LD_PRELOAD` would act on the
/// launcher while that is still root.
#[derive(Message)]
struct Order {
    #[prost(message, required, tag = 1)]
    account: Account,
    #[prost(bytes = "vec", tag = 2)]
    program: Vec<u8>,
    #[prost(bytes = "vec", repeated, tag = 3)]
    arguments: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = 4)]
    variables: Vec<Variable>,
    #[prost(bytes = "vec", tag = 5)]
    folder: Vec<u8>,
}

/// A command that runs `task`, which inherits no variables, as this user.
pub fn command(task: &Command, folder: &Path, account: &Account) -> io::Result<Command> {
    let bytes = |text: &OsStr| text.as_bytes().to_vec();
    let variable = |(name, value): (_, Option<_>)| Some(Variable { name: bytes(name), value: bytes(value?) });
    let order = Order {
        account: account.clone(),
        program: bytes(task.get_program()),
        arguments: task.get_args().map(bytes).collect(),
        variables: task.get_envs().filter_map(variable).collect(),
        folder: bytes(folder.as_os_str()),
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
    let Order { account, program, arguments, variables, folder } = Order::decode(&input[..])?;
    let name = &account.name;
    assume(&account).with_context(|| format!("cannot become the OS user `{name}`"))?;

    let folder = Path::new(OsStr::from_bytes(&folder));
    std::env::set_current_dir(folder).with_context(|| {
        format!(
            "the OS user `{name}` cannot enter the working folder {}; open the worker's --work-dir, or without \
             one its TMPDIR, to that user",
            folder.display()
        )
    })?;
    let program = OsStr::from_bytes(&program);
    let error = Command::new(program)
        .args(arguments.iter().map(|argument| OsStr::from_bytes(argument)))
        .envs(variables.iter().map(Variable::pair))
        .exec();
    Err(error).with_context(|| format!("cannot start {} as the OS user `{name}`", program.display()))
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
