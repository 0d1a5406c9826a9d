//! Taking a worker out of service, and restarting it, without harm to its tasks.

use iruka_tests::{Cut, Node, Role, assert_contains, eventually};

use super::chain::Chain;
use super::{assert_waits_for_a_worker, await_log, await_workers, launch_in, successor, worker_of, workers};

const WORKER: Node = Node::Worker(0);

#[test]
fn a_drain_waits_for_running_tasks_and_holds_across_a_failover_and_a_restart_until_resumed() {
    let mut cluster = plan!().workers(1).start();
    let mut chain = Chain::start(&cluster);
    let mut drain = cluster.iruka("worker drain worker-0 --wait").spawn();
    await_workers(&cluster, &["worker-0 draining 1"]);
    let queued = launch_in(&cluster, "default");

    let old = cluster.leader();
    cluster.terminate(old);
    successor(&cluster, old);
    cluster.restart(WORKER);
    await_workers(&cluster, &["worker-0 draining 1"]);
    chain.release();
    assert_contains!(drain.exits_with(0).rows()[1], "worker-0 drained 0");
    assert_eq!(
        cluster.api.run(chain.run).outline(),
        "running: first succeeded, hold succeeded, last waiting"
    );

    cluster.restart(WORKER);
    await_workers(&cluster, &["worker-0 drained 0"]);
    assert_waits_for_a_worker(&cluster, queued);
    assert_contains!(cluster.iruka("worker resume worker-0").succeeds().rows()[1], "worker-0 ready");
    worker_of(&cluster, queued);
    chain.assert_unharmed(&cluster);
}

/// Every idle worker is in this position for a moment after a failover.
#[test]
fn a_worker_that_has_yet_to_reach_the_leader_can_be_drained() {
    let cluster = plan!().proxied().workers(1).start();
    cluster.cut(WORKER, Role::Master, Cut::Reset);
    await_workers(&cluster, &["worker-0 unreachable 0"]);
    assert_contains!(
        cluster.iruka("worker drain worker-0 --wait").succeeds().rows()[1],
        "worker-0 unreachable 0"
    );
    assert_contains!(
        cluster.iruka("worker drain worker-7").exits_with(1).stderr,
        "no worker named `worker-7`"
    );

    cluster.heal(WORKER, Role::Master);
    await_workers(&cluster, &["worker-0 drained 0"]);
}

#[test]
fn sigterm_makes_a_worker_finish_its_tasks_take_no_more_and_leave() {
    let mut cluster = plan!().workers(1).start();
    let mut chain = Chain::start(&cluster);
    cluster.terminate(WORKER);
    await_workers(&cluster, &["worker-0 draining 1"]);
    let queued = launch_in(&cluster, "default");

    chain.release();
    assert!(cluster.await_exit(WORKER).success());
    assert_eq!(
        cluster.api.run(chain.run).outline(),
        "running: first succeeded, hold succeeded, last waiting"
    );
    assert_waits_for_a_worker(&cluster, queued);
    assert!(workers(&cluster).is_empty(), "it has left its lease to run out");
    eventually("its keeper has ended", || cluster.keeper(WORKER).is_none());

    cluster.start(WORKER);
    worker_of(&cluster, queued);
    chain.assert_unharmed(&cluster);
}

#[test]
fn a_second_signal_leaves_running_tasks_to_the_next_worker() {
    let mut cluster = plan!().workers(1).start();
    let mut chain = Chain::start(&cluster);
    cluster.terminate(WORKER);
    await_log(&cluster, WORKER, "a second signal");
    cluster.terminate(WORKER);
    assert!(cluster.await_exit(WORKER).success());

    cluster.start(WORKER);
    await_workers(&cluster, &["worker-0 ready 1"]);
    chain.assert_unharmed(&cluster);
}
