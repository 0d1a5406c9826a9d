//! Workers that die, freeze or are cut off. A task goes on if it can, and never runs twice at once.

use std::fs;

use iruka_tests::{Cluster, Cut, Node, Role, eventually};
use rustix::process::Signal;

use super::chain::{Chain, await_end_of_tasks, numbers};
use super::etcd::Etcd;
use super::{LOST_AFTER, await_workers};

const WORKER: Node = Node::Worker(0);

/// Chains that stand on the first worker, with a second worker that could take them over.
fn chains_and_a_spare<const N: usize>(cluster: &mut Cluster) -> [Chain; N] {
    let chains = std::array::from_fn(|_| Chain::start(cluster));
    cluster.add_worker("");
    cluster.await_whole();
    chains
}

#[test]
fn a_task_survives_kill_9_and_a_restart_of_its_worker_with_its_whole_log() {
    let mut cluster = plan!().workers(1).start();
    let [mut goes_on, mut ends_meanwhile] = chains_and_a_spare(&mut cluster);
    cluster.restart(WORKER);
    await_workers(&cluster, &["worker-0 ready 2", "worker-1 ready 0"]);
    cluster.kill(WORKER);
    ends_meanwhile.release();
    await_workers(&cluster, &["worker-0 unreachable 2", "worker-1 ready 0"]);
    cluster.start(WORKER);
    ends_meanwhile.assert_unharmed(&cluster);
    goes_on.assert_unharmed(&cluster);
}

fn assert_dead_before_started_elsewhere(from: &[Role], cut: Cut) {
    let mut cluster = plan!().proxied().workers(1).lost_after(LOST_AFTER).start();
    let [chain] = chains_and_a_spare(&mut cluster);
    from.iter().for_each(|&servers| cluster.cut(WORKER, servers, cut));
    eventually("the task says that its worker is unreachable", || {
        let run = cluster.api.run(chain.run);
        run.task("hold").state == "running" && run.task("hold").reason().contains("`worker-0` is unreachable")
    });
    let run = chain.assert_tried_again(&cluster);
    assert_eq!(run.task("hold").attempts[1].worker, "worker-1");

    from.iter().for_each(|&servers| cluster.heal(WORKER, servers));
    await_workers(&cluster, &["worker-0 ready 0", "worker-1 ready 0"]);
    assert_eq!(cluster.api.run(chain.run), run);
}

#[test]
fn the_tasks_of_a_worker_cut_off_from_everything_are_dead_before_they_start_elsewhere() {
    assert_dead_before_started_elsewhere(&[Role::Master, Role::Etcd], Cut::Silent);
}

#[test]
fn the_tasks_of_a_worker_that_still_reaches_etcd_are_dead_before_they_start_elsewhere() {
    assert_dead_before_started_elsewhere(&[Role::Master], Cut::Reset);
}

#[test]
fn the_keeper_kills_the_tasks_of_a_worker_that_never_returns() {
    let mut cluster = plan!().workers(1).lost_after(LOST_AFTER).start();
    let [chain] = chains_and_a_spare(&mut cluster);
    cluster.kill(WORKER);
    chain.assert_tried_again(&cluster);
    eventually("the keeper has ended", || cluster.keeper(WORKER).is_none());
    await_workers(&cluster, &["worker-1 ready 0"]);
}

#[test]
fn a_frozen_worker_is_killed_with_its_tasks_and_its_late_result_is_ignored() {
    let mut cluster = plan!().workers(1).lost_after(LOST_AFTER).start();
    let mut chains: [Chain; 2] = chains_and_a_spare(&mut cluster);
    cluster.freeze(WORKER);
    chains[0].tell("exit 7");
    let runs = chains.each_ref().map(|chain| chain.assert_tried_again(&cluster));
    assert!(!cluster.is_running(WORKER));

    // The keeper has saved that exit code for it.
    cluster.start(WORKER);
    await_workers(&cluster, &["worker-0 ready 0", "worker-1 ready 0"]);
    cluster.terminate(WORKER);
    assert!(cluster.await_exit(WORKER).success());
    assert_eq!(chains.each_ref().map(|chain| chain.assert_tried_again(&cluster)), runs);
}

#[test]
fn a_machine_that_wakes_after_its_task_was_done_elsewhere_kills_the_old_attempt() {
    let mut cluster = plan!().workers(1).lost_after(LOST_AFTER).start();
    let [chain] = chains_and_a_spare(&mut cluster);
    let keeper = cluster.keeper(WORKER).unwrap();
    keeper.signal(Signal::STOP);
    cluster.freeze(WORKER);
    let run = cluster.api.wait(chain.run);
    assert_eq!(run.task("hold").attempt_states(), ["lost", "succeeded"]);
    assert!(cluster.sandbox.has_process("bash"));

    cluster.thaw(WORKER);
    keeper.signal(Signal::CONT);
    await_end_of_tasks(&cluster);
    // The keeper may have killed it, as it does any worker that has been frozen for so long.
    cluster.restart(WORKER);
    await_workers(&cluster, &["worker-0 ready 0", "worker-1 ready 0"]);
    assert_eq!(cluster.api.run(chain.run), run);
}

#[test]
fn the_next_worker_on_the_same_data_ends_what_a_dead_keeper_left() {
    let mut cluster = plan!().workers(1).start();
    let mut chain = Chain::start(&cluster);
    cluster.kill(WORKER);
    cluster.keeper(WORKER).unwrap().signal(Signal::KILL);
    eventually("the keeper has ended", || cluster.keeper(WORKER).is_none());
    chain.tell(": an orphan still listens");

    cluster.start(WORKER);
    chain.assert_tried_again(&cluster);
}

#[test]
fn a_barred_worker_that_returns_in_time_keeps_its_task_and_registers_again() {
    let cluster = plan!().proxied().workers(1).lost_after("20s").start();
    let mut chain = Chain::start(&cluster);
    let mut etcd = Etcd::of(&cluster);
    cluster.cut(WORKER, Role::Master, Cut::Reset);
    eventually("it is barred", || etcd.keys("/iruka/bars/").len() == 1);
    let bar = etcd.keys("/iruka/bars/")[0].lease();
    eventually("its lease is revoked", || etcd.keys("/iruka/workers/").is_empty());

    cluster.heal(WORKER, Role::Master);
    eventually("it has registered again", || etcd.keys("/iruka/workers/").len() == 1);
    assert!(etcd.keys("/iruka/bars/").is_empty());
    assert!(etcd.is_alive(bar), "the bar was not lifted, but ran out");
    chain.assert_unharmed(&cluster);
}

#[test]
fn the_log_of_each_attempt_can_be_read_to_its_last_line_after_its_worker_is_removed() {
    let mut cluster = plan!().workers(1).start();
    let mut gate = cluster.sandbox.gate("gate");
    let id = cluster.api.launch(
        "
        name: a
        tasks:
          load:
            retries: 1
            retry_delay: 0s
            shell: |
              seq 30000
              test $IRUKA_ATTEMPT != 1 || cat ~/gate
              printf 'the end of %s' $IRUKA_ATTEMPT
              test $IRUKA_ATTEMPT != 1
        ",
    );
    gate.await_task();
    cluster.iruka("worker drain worker-0").succeeds();
    cluster.add_worker("");
    gate.open();
    let run = cluster.api.wait(id);
    let attempts = run.task("load").attempts.iter().map(|attempt| (&*attempt.worker, &*attempt.state));
    assert_eq!(attempts.collect::<Vec<_>>(), [("worker-0", "failed"), ("worker-1", "succeeded")]);

    cluster.kill(Role::Worker);
    eventually("the keepers have ended", || !cluster.sandbox.has_process("iruka-keeper"));
    fs::remove_dir_all(cluster.sandbox.path("worker-0")).unwrap();
    for attempt in ["1", "2"] {
        let log = cluster.api.get(format!("/runs/{id}/log?task=load&attempt={attempt}")).send().text();
        assert!(log == format!("{}the end of {attempt}", numbers(30_000)), "log {attempt} is not whole");
    }
}
