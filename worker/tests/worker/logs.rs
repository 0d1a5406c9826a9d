use std::fs;

use iruka_model::attempt::{Ending, Order};

use crate::rig::*;

const MIB: usize = 1024 * 1024;

fn numbers(last: u32) -> String {
    (1..=last).map(|number| format!("{number}\n")).collect()
}

async fn a_running_task_streams_its_log_and_a_quick_one_costs_no_call() {
    let mut rig = Rig::start().await;
    let gate = Gate::new();
    let id = rig.launch(shell(format!("printf 'no newline'; {gate}; echo ' yet'")));
    rig.log_with(id, "no newline").await;
    gate.open();
    assert_eq!(rig.ended().await.log, "no newline yet\n");

    // On a busy machine any one of them may be held up for long enough to be streamed.
    let mut quick = Vec::new();
    for _ in 0..20 {
        quick.push(rig.run(shell("echo quick")).await.id);
    }
    assert!(rig.leader.logs.borrow().calls.iter().filter(|(id, _)| quick.contains(id)).count() < 10);
    rig.finish().await;
}

async fn a_long_log_arrives_whole_and_its_spool_goes_when_it_is_forgotten() {
    let mut rig = Rig::start().await;
    for last in [20_000, 1_000_000] {
        assert!(rig.run(shell(format!("seq {last}"))).await.log == numbers(last));
    }
    until(|| fs::read_dir(rig.keeper_files("logs")).unwrap().count() == 0).await;
    rig.finish().await;
}

async fn a_log_past_its_limit_keeps_its_start_its_end_and_its_outputs() {
    let mut rig = Rig::with(|settings| settings.log_limit = 1000).await;
    let ended = rig.run(shell("seq 1000; echo '${setValue(x=1)}'; seq 500000")).await;
    let whole = format!("{}${{setValue(x=1)}}\n{}", numbers(1000), numbers(500_000));
    let gap = format!("\n[iruka: {} bytes left out; the log is past its limit]\n", whole.len() - 1000 - MIB);
    assert!(ended.log == [&whole[..1000], &gap, &whole[whole.len() - MIB..]].concat());
    assert_eq!(ended.outputs, pairs(&[("x", "1")]));
    rig.finish().await;
}

async fn a_flood_on_one_line_costs_no_memory_holds_up_nothing_and_can_be_stopped() {
    let mut rig = Rig::with(|settings| settings.log_limit = 3 * MIB as u64).await;
    let keeper = rig.keeper().await;
    let peak_kib = || {
        let status = fs::read_to_string(format!("/proc/{keeper}/status")).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap()
    };
    let (before, flooded) = (peak_kib(), rig.root.path().join("flooded"));
    let script = format!(
        "printf '${{setValue(x='; head -c 100M /dev/zero; touch {}; cat /dev/zero",
        flooded.display()
    );
    let id = rig.launch(shell(script));
    until(|| flooded.exists()).await;
    assert_eq!(rig.run(shell("echo other")).await.log, "other\n");
    rig.stream.order(Order::Cancel(id));
    let ended = rig.ended().await;
    assert_eq!(ended.ending, Ending::Cancelled);
    assert!(ended.log.contains("bytes left out") && ended.log.len() < 5 * MIB);
    assert!(peak_kib() - before < 16 * 1024, "the keeper grew from {before} to {} KiB", peak_kib());
    rig.finish().await;
}

async fn a_report_waits_for_its_own_log_and_no_other() {
    let mut rig = Rig::start().await;
    rig.leader.logs.send_modify(|logs| logs.refusing = true);
    let id = rig.launch(shell("seq 300000"));
    rig.leader.logs.subscribe().wait_for(|logs| logs.refusals > 3).await.unwrap();
    rig.run(shell("true")).await.succeeded();
    rig.reconnect(2).await;
    rig.leader.logs.send_modify(|logs| logs.refusing = false);
    let mut ended = rig.ended().await;
    while ended.id != id {
        ended = rig.ended().await;
    }
    assert!(ended.log == numbers(300_000));
    rig.finish().await;
}

async fn a_spool_that_was_deleted_does_not_hold_back_the_result() {
    let mut rig = Rig::start().await;
    let gate = Gate::new();
    let id = rig.launch(shell(format!("echo first; {gate}; seq 100000")));
    rig.log_with(id, "first").await;
    fs::remove_file(rig.keeper_files(&format!("logs/{id}"))).unwrap();
    gate.open();
    let ended = rig.ended().await;
    assert!(ended.succeeded().log.starts_with("first\n\n[iruka: "), "{:.100}", ended.log);
    rig.finish().await;
}

trials![
    a_running_task_streams_its_log_and_a_quick_one_costs_no_call,
    a_long_log_arrives_whole_and_its_spool_goes_when_it_is_forgotten,
    a_log_past_its_limit_keeps_its_start_its_end_and_its_outputs,
    a_flood_on_one_line_costs_no_memory_holds_up_nothing_and_can_be_stopped,
    a_report_waits_for_its_own_log_and_no_other,
    a_spool_that_was_deleted_does_not_hold_back_the_result,
];
