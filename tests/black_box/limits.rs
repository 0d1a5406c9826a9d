//! A task's `cpu` and `memory`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use iruka_tests::{Server, assert_contains, eventually};
use rustix::process::Signal;

use crate::run_as;

/// If it cannot, it has said so, and the test is recorded as skipped.
fn can_limit(server: &Server) -> bool {
    let run = server
        .api
        .wait(server.api.launch("{name: try, tasks: {it: {cpu: 1, memory: 32MiB, shell: 'true'}}}"));
    if run.state != "succeeded" {
        assert_contains!(run.task("it").reason(), "this worker cannot enforce");
        iruka_store::testing::record_skip("the tests of `cpu` and `memory`, which need to make cgroups");
    }
    run.state == "succeeded"
}

/// The folders of Iruka's cgroups in a text of `/proc/self/cgroup`. Each must be a child of this process's own.
fn cgroups_in(log: &str) -> BTreeSet<PathBuf> {
    let own = fs::read_to_string("/proc/self/cgroup").unwrap();
    let folder = |line: &str| {
        let (parent, _) = line.rsplit_once("/iruka-task-").filter(|_| !line.starts_with('/'))?;
        assert!(own.lines().any(|own| own.trim_end_matches('/') == parent), "{line} is not below {own}");
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        Some(PathBuf::from(format!("/sys/fs/cgroup/{controllers}{path}")))
    };
    let folders: BTreeSet<_> = log.lines().filter_map(folder).collect();
    assert!(!folders.is_empty(), "{log}");
    folders
}

fn a_task_that_passes_its_memory_fails(server: &Server) {
    if !can_limit(server) {
        return;
    }
    let run = server.api.wait(server.api.launch(
        "
        name: w
        defaults: {memory: 16MiB}
        tasks:
          modest: {shell: 'head -c 1M /dev/zero | tail -n 1 > /dev/null'}
          greedy: {shell: 'cat /proc/self/cgroup; head -c 64M /dev/zero | tail -n 1 > /dev/null || true'}
        ",
    ));
    assert_eq!(run.outline(), "failed: modest succeeded, greedy failed");
    assert_eq!(run.task("greedy").reason(), "killed for lack of memory; its `memory` is 16.0 MiB");
    assert!(!cgroups_in(&server.api.log(run.id, "greedy")).iter().any(|folder| folder.exists()));
}

#[test]
fn a_task_that_passes_its_memory_fails_and_says_so() {
    a_task_that_passes_its_memory_fails(&Server::start());
}

#[test]
fn another_os_user_is_held_to_its_memory_too() {
    run_as::server("").iter().for_each(a_task_that_passes_its_memory_fails);
}

#[test]
fn a_task_is_throttled_to_its_cpu_and_a_crash_leaves_no_cgroup() {
    let server = Server::start();
    if !can_limit(&server) {
        return;
    }
    let task = "cpu: 0.02, on_lost: fail, shell: 'cat /proc/self/cgroup; echo ready; while :; do :; done'";
    let run = server.api.launch(format!("{{name: w, tasks: {{it: {{{task}}}}}}}"));
    server.api.watch_until(run, |run| !run.task("it").attempts.is_empty());
    eventually("it has started", || server.api.log(run, "it").contains("ready"));
    let cgroup = cgroups_in(&server.api.log(run, "it")).pop_first().unwrap();
    let read = |file| fs::read_to_string(cgroup.join(file));
    assert!(["2000\n", "2000 100000\n"].contains(&&*read("cpu.cfs_quota_us").or(read("cpu.max")).unwrap()));
    eventually("it is throttled", || !read("cpu.stat").unwrap().contains("nr_throttled 0\n"));

    let processes = server.sandbox.processes();
    processes.iter().find(|process| process.name == "iruka-keeper").unwrap().signal(Signal::KILL);
    assert_eq!(server.api.wait(run).task("it").attempt_states(), ["lost"]);
    assert!(!cgroup.exists());
}
