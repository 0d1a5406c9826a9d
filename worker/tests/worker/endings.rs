use iruka_model::attempt::{Ending, Order};
use rustix::process::{Pid, Signal};

use crate::rig::*;

/// Starts processes that are each hard to find or to end in their own way, and prints their pids.
pub fn awkward_children(stubborn: bool) -> String {
    let mut script = String::from(
        r#"
        sleep 120 & echo pid $!
        sleep 120 & echo pid $!; kill -STOP $!
        (sleep 120 & echo pid $!)
        echo pid $(setsid -f env -i sh -c 'echo $$; exec sleep 120 >/dev/null 2>&1')
        "#,
    );
    if stubborn {
        script += r#"echo pid $(setsid -f sh -c 'trap "" TERM; echo $$; exec sleep 120 >/dev/null')"#;
    }
    script + "\n"
}

#[track_caller]
pub fn assert_gone(log: &str, count: usize) {
    assert_eq!(pids(log).len(), count, "{log}");
    assert_eq!(pids(log).into_iter().filter(|&pid| alive(pid)).collect::<Vec<Pid>>(), []);
}

async fn cancel_ends_the_whole_tree_and_nothing_of_another_attempt() {
    let mut rig = Rig::start().await;
    let gate = Gate::new();
    let other = rig.launch(shell(format!("{}echo ready; {gate}", awkward_children(false))));
    let id = rig.launch(shell(format!("{}echo pid $$; echo ready; sleep 120", awkward_children(true))));
    let bystanders = pids(&rig.log_with(other, "ready").await);
    rig.log_with(id, "ready").await;
    rig.stream.order(Order::Cancel(id));
    let ended = rig.ended().await;
    assert_eq!((ended.id, ended.ending, &ended.message), (id, Ending::Cancelled, &None));
    assert_gone(&ended.log, 6);
    assert!(bystanders.into_iter().all(alive));

    gate.open();
    assert_gone(&rig.ended().await.succeeded().log, 4);
    rig.finish().await;
}

async fn term_comes_first_and_reaches_stopped_and_escaped_processes() {
    let mut rig = Rig::start().await;
    let script = r#"
        setsid -f bash -c 'trap "echo escaped cleaned up; exit" TERM; echo pid $$; kill -STOP $$; sleep 120'
        trap 'sleep 0.3; echo main cleaned up; exit 0' TERM
        sleep 120 & echo ready; wait"#;
    let id = rig.launch(shell(script));
    rig.log_with(id, "ready").await;
    let escaped = pids(&rig.log_with(id, "pid").await)[0];
    until(|| std::fs::read_to_string(format!("/proc/{escaped}/stat")).unwrap().contains(") T ")).await;
    rig.stream.order(Order::Cancel(id));
    let ended = rig.ended().await;
    assert_eq!((ended.ending, ended.exit_code), (Ending::Cancelled, Some(0)));
    assert!(
        ended.log.contains("escaped cleaned up") && ended.log.contains("main cleaned up"),
        "{}",
        ended.log
    );
    rig.finish().await;
}

async fn a_main_process_that_ignores_term_is_killed() {
    let mut rig = Rig::start().await;
    let id = rig.launch(shell("trap '' TERM; echo ready; sleep 120"));
    rig.log_with(id, "ready").await;
    rig.stream.order(Order::Cancel(id));
    let ended = rig.ended().await;
    assert_eq!((ended.ending, ended.exit_code), (Ending::Cancelled, Some(137)));
    rig.finish().await;
}

async fn a_cancel_after_the_main_process_exited_changes_nothing() {
    let mut rig = Rig::start().await;
    let id = rig.launch(shell(format!("echo pid $$; {}echo ready", awkward_children(true))));
    let main = pids(&rig.log_with(id, "ready").await)[0];
    until(|| !alive(main)).await;
    rig.stream.order(Order::Cancel(id));
    assert_gone(&rig.ended().await.succeeded().log, 6);
    rig.finish().await;
}

async fn a_cancel_right_behind_its_launch_is_not_missed() {
    let mut rig = Rig::start().await;
    let id = rig.launch(shell("exec sleep 120"));
    rig.stream.order(Order::Cancel(id));
    assert_eq!(rig.ended().await.ending, Ending::Cancelled);
    rig.finish().await;
}

async fn a_leftover_that_shed_its_mark_is_still_ended() {
    let mut rig = Rig::start().await;
    let gate = Gate::new();
    let other = rig.launch(shell(format!("echo ready; {gate}")));
    rig.log_with(other, "ready").await;
    assert_gone(&rig.run(shell("ulimit -x 5; sleep 120 & echo pid $!")).await.log, 1);

    // Out of its group too, it could be either attempt's, so it goes with the last of them.
    let unknown = "ulimit -x 5; echo pid $(setsid -f sh -c 'echo $$; exec sleep 120 >/dev/null')";
    let log = rig.run(shell(unknown)).await.log;
    assert!(alive(pids(&log)[0]));
    gate.open();
    rig.ended().await.succeeded();
    assert_gone(&log, 1);
    rig.finish().await;
}

async fn a_filter_on_the_output_gets_to_finish() {
    let mut rig = Rig::start().await;
    assert_eq!(rig.run(shell("exec > >(sort); echo b; echo a")).await.succeeded().log, "a\nb\n");
    rig.finish().await;
}

async fn a_task_that_closes_its_output_runs_to_its_end() {
    let mut rig = Rig::start().await;
    assert_eq!(rig.run(shell("exec >&- 2>&-; sleep 0.1; exit 4")).await.exit_code, Some(4));
    rig.finish().await;
}

async fn death_by_a_signal_is_a_failure_that_names_it() {
    let mut rig = Rig::start().await;
    let ended = rig.run(shell("kill -KILL $$")).await;
    ended.failed_with("killed by SIGKILL");
    assert_eq!(ended.exit_code, Some(137));
    // Its group holds nothing but itself.
    rig.run(shell("kill 0; sleep 120")).await.failed_with("killed by SIGTERM");
    rig.finish().await;
}

async fn a_keeper_that_is_told_to_end_takes_its_tasks_with_it() {
    let mut rig = Rig::start().await;
    let keeper = rig.keeper().await;
    let id = rig.launch(shell(format!("{}echo ready; sleep 120", awkward_children(false))));
    rig.log_with(id, "ready").await;
    signal(keeper, Signal::TERM);
    let ended = rig.ended().await;
    assert_eq!(ended.ending, Ending::Lost);
    assert_gone(&ended.log, 4);
    assert_ne!(rig.keeper().await, keeper);
    rig.finish().await;
}

trials![
    cancel_ends_the_whole_tree_and_nothing_of_another_attempt,
    term_comes_first_and_reaches_stopped_and_escaped_processes,
    a_main_process_that_ignores_term_is_killed,
    a_cancel_after_the_main_process_exited_changes_nothing,
    a_cancel_right_behind_its_launch_is_not_missed,
    a_leftover_that_shed_its_mark_is_still_ended,
    a_filter_on_the_output_gets_to_finish,
    a_task_that_closes_its_output_runs_to_its_end,
    death_by_a_signal_is_a_failure_that_names_it,
    a_keeper_that_is_told_to_end_takes_its_tasks_with_it,
];
