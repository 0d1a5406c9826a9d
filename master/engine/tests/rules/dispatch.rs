use iruka_engine::ConnectionId;

use crate::driver::Driver;

#[test]
fn the_order_is_workflow_priority_then_age_then_task_priority_then_the_file() {
    let mut driver = Driver::new();
    driver.start("{name: low, priority: low, tasks: {f: {shell: x, priority: highest}}}", &[]);
    driver.start("{name: old, tasks: {c: {shell: x}, d: {shell: x}, b: {shell: x, priority: high}}}", &[]);
    driver.start("{name: young, tasks: {e: {shell: x, priority: highest}}}", &[]);
    driver.start(
        "{name: high, priority: high, tasks: {a: {shell: x, worker_group: etl, priority: lowest}}}",
        &[],
    );
    driver.join(1, &["default", "etl"], 1);
    for task in ["a", "b", "c", "d", "e", "f"] {
        assert_eq!(driver.launched_names(), [task]);
        driver.succeed(task);
    }
}

#[test]
fn a_task_goes_to_the_worker_with_the_smallest_share_of_its_slots_in_use() {
    let mut driver = Driver::new();
    driver.join(1, &["default"], 2);
    driver.join(2, &["default"], 4);
    driver.join(3, &["other"], 100);
    let tasks: String = (0..7).map(|n| format!("t{n}: {{shell: x}}, ")).collect();
    driver.start(&format!("{{name: w, tasks: {{{tasks}}}}}"), &[]);
    let workers: Vec<_> = driver.launched.iter().map(|(ConnectionId(worker), _)| *worker).collect();
    assert_eq!(workers, [1, 2, 2, 1, 2, 2]);
}

#[test]
fn a_group_with_no_worker_says_so_uses_no_retry_and_holds_up_no_other() {
    let mut driver = Driver::new();
    driver.join(1, &["default"], 1);
    let tasks = "{gpu: {shell: x, worker_group: gpu, priority: highest}, a: {shell: x}, b: {shell: x}}";
    let run = driver.start(&format!("{{name: w, tasks: {tasks}}}"), &[]);
    let reasons: Vec<_> = run.tasks.iter().map(|task| task.reason.as_deref()).collect();
    let full = "waiting for a free slot in worker group `default`";
    assert_eq!(reasons, [Some("no worker of group `gpu` is ready"), None, Some(full)]);

    driver.succeed("a");
    driver.succeed("b");
    driver.join(2, &["gpu"], 1);
    driver.succeed("gpu");
    assert_eq!(driver.task("gpu").attempts.len(), 1);
    assert_eq!(driver.states(), "succeeded: gpu succeeded, a succeeded, b succeeded");
}
