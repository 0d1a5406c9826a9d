//! Holds an attempt to its `cpu` and `memory`, in cgroups below the one that was given to the worker.
//!
//! Nothing above that is changed, so whatever limits the worker has hold for its tasks too.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

use super::protocol::Process;

/// The kernel's default, in both versions.
const PERIOD_MICROS: f64 = 100_000.0;

/// In version 2 a cgroup cannot both hold a process and hand controllers down. An operator who starts the worker
/// in a cgroup of this name gives it the one above.
const LEAF: &str = "iruka";

/// The worker's cgroup in the hierarchy of one controller.
#[derive(Debug, PartialEq)]
struct Parent {
    path: PathBuf,
    is_unified: bool,
}

pub struct Cgroups {
    prefix: String,
    cpu: Option<Parent>,
    memory: Option<Parent>,
}

/// The cgroups of one attempt, which are removed with this.
#[derive(Default)]
pub struct Confinement {
    folders: Vec<PathBuf>,
    /// The file that counts the kills, and the limit.
    memory: Option<(PathBuf, u64)>,
}

impl Cgroups {
    /// Also removes the empty ones that earlier keepers of this `prefix` left.
    pub fn find(prefix: &str) -> Self {
        let [memberships, mounts] = ["/proc/self/cgroup", "/proc/self/mountinfo"]
            .map(|path| fs::read_to_string(path).unwrap_or_default());
        let [cpu, memory] = ["cpu", "memory"].map(|name| Parent::find(name, &memberships, &mounts));
        for parent in cpu.iter().chain(&memory) {
            let entries = fs::read_dir(&parent.path).into_iter().flatten().flatten();
            for left in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix)) {
                fs::remove_dir(left.path()).ok();
            }
        }
        Self { prefix: prefix.to_owned(), cpu, memory }
    }

    /// An error is the message that the attempt fails with.
    pub fn confine(&self, process: &Process) -> Result<Confinement, String> {
        let mut made = Confinement::default();
        if process.cpu.is_none() && process.memory.is_none() {
            return Ok(made);
        }
        let name = format!("{}{:016x}", self.prefix, rand::random::<u64>());
        if let Some(cores) = process.cpu {
            made.limit("cpu", &self.cpu, &name, |folder, is_unified| limit_cpu(folder, is_unified, cores))?;
        }
        if let Some(bytes) = process.memory {
            let limit = |folder: &Path, is_unified| limit_memory(folder, is_unified, bytes);
            made.memory = Some((made.limit("memory", &self.memory, &name, limit)?, bytes));
        }
        Ok(made)
    }
}

impl Parent {
    /// From the texts of `/proc/self/cgroup` and `/proc/self/mountinfo`.
    fn find(controller: &str, memberships: &str, mounts: &str) -> Option<Self> {
        let lists_it = |list: &str| list.split(',').any(|name| name == controller);
        let memberships = || memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let (controllers, own) = memberships()
            .find(|(controllers, _)| lists_it(controllers))
            .or_else(|| memberships().find(|(controllers, _)| controllers.is_empty()))?;
        let is_unified = controllers.is_empty();
        let within = |mount: &str| {
            let (place, filesystem) = mount.split_once(" - ")?;
            let (mut place, mut filesystem) = (place.split(' '), filesystem.split(' '));
            let (root, point) = (place.nth(3)?, place.next()?);
            let (kind, options) = (filesystem.next()?, filesystem.nth(1)?);
            let fits = if is_unified { kind == "cgroup2" } else { kind == "cgroup" && lists_it(options) };
            // A process outside its cgroup namespace sees a path that starts with `..`.
            let below = Path::new(own).strip_prefix(root).ok().filter(|below| !below.starts_with(".."))?;
            fits.then(|| Path::new(point).join(below))
        };
        let mut path = mounts.lines().find_map(within)?;
        if is_unified && own.rsplit('/').next() == Some(LEAF) {
            path.pop();
        }
        Some(Self { path, is_unified })
    }

    fn hand_down(&self, controller: &str) -> io::Result<()> {
        if self.is_unified {
            set(&self.path, "cgroup.subtree_control", format!("+{controller}"))
        } else {
            Ok(())
        }
    }
}

impl Confinement {
    fn limit<T>(
        &mut self,
        controller: &str,
        parent: &Option<Parent>,
        name: &str,
        set: impl FnOnce(&Path, bool) -> io::Result<T>,
    ) -> Result<T, String> {
        let refusal = |why: String| {
            format!(
                "this worker cannot enforce `{controller}`: {why}; send the task to a `worker_group` that can, \
                 or drop `{controller}`"
            )
        };
        let parent = parent.as_ref().ok_or_else(|| refusal("it sees no cgroup for that".to_owned()))?;
        let (own, folder) = (parent.path.display(), parent.path.join(name));
        parent.hand_down(controller).map_err(|error| {
            refusal(format!(
                "its cgroup {own} cannot hand that down: {error} (under systemd, give the worker `Delegate=yes` \
                 and `DelegateSubgroup={LEAF}`)"
            ))
        })?;
        let denied = |error| refusal(format!("it needs to write to its cgroup {own}: {error}"));
        // Two controllers may share a hierarchy.
        if !self.folders.contains(&folder) {
            fs::create_dir(&folder).map_err(denied)?;
            self.folders.push(folder.clone());
        }
        set(&folder, parent.is_unified).map_err(denied)
    }

    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Says so if the kernel has killed any of the attempt's processes.
    pub fn shortage(&self) -> Option<String> {
        let (events, limit) = self.memory.as_ref()?;
        let events = fs::read_to_string(events).ok()?;
        let kills = events.lines().find_map(|line| line.strip_prefix("oom_kill "))?;
        (kills != "0").then(|| format!("killed for lack of memory; its `memory` is {}", ByteSize(*limit)))
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        self.folders.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

/// Moves the calling process. That can wait on the kernel, so it is not for the keeper.
pub fn join(folder: &Path) -> io::Result<()> {
    set(folder, "cgroup.procs", 0)
}

fn limit_cpu(folder: &Path, is_unified: bool, cores: f64) -> io::Result<()> {
    let quota = (cores * PERIOD_MICROS).round() as u64;
    match set(folder, if is_unified { "cpu.max" } else { "cpu.cfs_quota_us" }, quota) {
        // Version 1 refuses more than a cgroup above allows, and that limit then holds.
        Err(error) if !is_unified && error.kind() == ErrorKind::InvalidInput => Ok(()),
        written => written,
    }
}

/// Gives the file that counts the kills.
fn limit_memory(folder: &Path, is_unified: bool, bytes: u64) -> io::Result<PathBuf> {
    let (limit, (swap, swap_bytes), events) = match is_unified {
        true => ("memory.max", ("memory.swap.max", 0), "memory.events"),
        false => ("memory.limit_in_bytes", ("memory.memsw.limit_in_bytes", bytes), "memory.oom_control"),
    };
    set(folder, limit, bytes)?;
    match set(folder, swap, swap_bytes) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        // A kernel that keeps no account of swap has no such file.
        _ => Ok(folder.join(events)),
    }
}

fn set(folder: &Path, file: &str, value: impl ToString) -> io::Result<()> {
    File::options().write(true).open(folder.join(file))?.write_all(value.to_string().as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOUNTS: &str = "\
        30 25 0:26 /docker/a /sys/fs/cgroup/cpu,cpuacct rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n\
        31 25 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n\
        32 25 0:28 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw,nsdelegate";

    #[test]
    fn the_own_cgroup_is_found_in_either_version() {
        let find = |controller, memberships| Parent::find(controller, memberships, MOUNTS);
        let parent = |path: &str, is_unified| Some(Parent { path: path.into(), is_unified });
        let mixed = "3:cpuset:/\n2:cpu,cpuacct:/docker/a/b\n0::/w.service";
        assert_eq!(find("cpu", mixed), parent("/sys/fs/cgroup/cpu,cpuacct/b", false));
        assert_eq!(find("memory", mixed), parent("/sys/fs/cgroup/unified/w.service", true));
        assert_eq!(find("cpu", "0::/w.service/iruka"), parent("/sys/fs/cgroup/unified/w.service", true));
        assert_eq!(find("cpu", "2:cpu,cpuacct:/elsewhere\n0::/"), None);
        assert_eq!(find("memory", "0::/../outside"), None);
    }

    #[test]
    fn a_limit_that_cannot_be_set_is_refused_and_leaves_nothing() {
        let own = tempfile::tempdir().unwrap();
        let memory = Some(Parent { path: own.path().to_owned(), is_unified: true });
        let cgroups = Cgroups { prefix: "task-".into(), cpu: None, memory };
        let refusal = |cpu, memory| cgroups.confine(&Process { cpu, memory, ..Process::default() }).err();
        assert_eq!(refusal(None, None), None);
        assert!(refusal(Some(1.0), None).unwrap().contains("`cpu`: it sees no cgroup"));
        assert!(refusal(None, Some(1 << 30)).unwrap().contains("DelegateSubgroup=iruka"));
        fs::write(own.path().join("cgroup.subtree_control"), "").unwrap();
        assert!(refusal(None, Some(1 << 30)).unwrap().contains("it needs to write to its cgroup"));
        assert_eq!(fs::read_to_string(own.path().join("cgroup.subtree_control")).unwrap(), "+memory");
        assert_eq!(fs::read_dir(own.path()).unwrap().count(), 1);
    }
}
