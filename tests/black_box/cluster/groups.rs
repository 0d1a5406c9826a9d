//! Which worker a task goes to.

use iruka_tests::{Node, assert_contains};

use super::chain::Chain;
use super::{assert_waits_for_a_worker, await_workers, launch_in, worker_of, workers};

#[test]
fn a_task_goes_only_to_its_group_and_a_group_with_no_worker_holds_up_no_other() {
    let mut cluster = plan!().args(Node::Worker(1), "--groups etl,spark").start();
    let stranded = launch_in(&cluster, "gpu");
    for (group, worker) in [("default", "worker-0"), ("etl", "worker-1"), ("spark", "worker-1")] {
        assert_eq!(worker_of(&cluster, launch_in(&cluster, group)), worker);
    }
    assert_waits_for_a_worker(&cluster, stranded);
    let why = cluster.iruka(format!("show {stranded}")).succeeds().stdout;
    assert_contains!(why, "no worker of group `gpu` is ready");

    cluster.add_worker("--groups gpu");
    assert_eq!(worker_of(&cluster, stranded), "worker-2");
}

#[test]
fn the_worker_with_the_smallest_share_of_its_slots_in_use_is_first() {
    let cluster = plan!().args(Node::Worker(0), "--slots 2").args(Node::Worker(1), "--slots 5").start();
    let mut chains = vec![Chain::start(&cluster), Chain::start(&cluster)];
    for running in [[1, 1], [1, 2], [1, 3], [2, 3], [2, 4]] {
        assert_eq!(workers(&cluster), [0, 1].map(|index| format!("worker-{index} ready {}", running[index])));
        chains.push(Chain::start(&cluster));
    }

    let queued = launch_in(&cluster, "default");
    let run = cluster.api.run(queued);
    assert_eq!(run.task("say").reason(), "waiting for a free slot in worker group `default`");
    chains[0].release();
    assert_eq!(worker_of(&cluster, queued), chains[0].worker.to_string());
}

#[test]
fn a_worker_short_of_disk_or_memory_says_so_and_takes_no_task() {
    let plan = plan!().args(Node::Worker(0), "--min-free-disk 1000PiB");
    let mut cluster = plan.args(Node::Worker(1), "--min-free-memory 1000PiB").start();
    await_workers(&cluster, &["worker-0 low_disk 0", "worker-1 low_memory 0"]);
    let run = launch_in(&cluster, "default");
    assert_waits_for_a_worker(&cluster, run);

    cluster.add_worker("");
    assert_eq!(worker_of(&cluster, run), "worker-2");
}
