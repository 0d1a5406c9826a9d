use std::collections::BTreeSet;

use iruka_model::attempt::{Ending, Order};
use iruka_proto::internal::{self as wire, to_worker};
use iruka_worker::{Settings, Worker};

use crate::rig::*;

async fn a_worker_keeps_its_id_and_changes_its_incarnation() {
    let mut rig = Rig::start().await;
    let first = rig.stream.hello.clone();
    assert_eq!((&*first.name, first.groups.len(), first.slots), ("w1", 2, 8));
    rig.reconnect(1).await;
    assert_eq!(rig.stream.hello, first);
    rig.restart().await;
    assert_eq!(rig.stream.hello.worker, first.worker);
    assert_ne!(rig.stream.hello.incarnation, first.incarnation);
    rig.finish().await;
}

async fn bad_settings_are_refused() {
    let rig = Rig::start().await;
    let refusal = async |settings| {
        format!(
            "{:#}",
            Worker::start(settings, &iruka_registry::Registry::in_process(), rig.leader.dialer.clone())
                .await
                .err()
                .unwrap()
        )
    };
    assert!(refusal(rig.settings.clone()).await.starts_with("another worker is already using"));
    let work_dir = Some(rig.root.path().join("missing"));
    assert!(refusal(Settings { work_dir, ..rig.settings.clone() }).await.contains("the working folder"));

    let data = rig.root.path().join("damaged");
    std::fs::create_dir_all(data.join("keeper")).unwrap();
    std::fs::write(data.join("keeper/results"), b"\xff").unwrap();
    assert!(refusal(Settings { data, ..rig.settings.clone() }).await.contains("keeper/results"));
    rig.finish().await;
}

async fn a_result_is_reported_after_every_reconnect_until_it_is_forgotten() {
    let mut rig = Rig::start().await;
    for assignment in [shell("echo hello"), echo("hello")] {
        let id = rig.launch(assignment);
        let first = rig.ended().await;
        for epoch in [5, 5] {
            rig.reconnect(epoch).await;
            assert!(rig.stream.hello.inventory.contains(&id));
            let mut again = rig.ended().await;
            while again.id != id {
                again = rig.ended().await;
            }
            assert_eq!(again.log, "hello\n");
            assert!(again.ended_ago > first.ended_ago);
        }
        rig.stream.order(Order::Forget(id));
        let last = rig.launch(echo(""));
        while rig.ended().await.id != last {}
        rig.reconnect(5).await;
        assert!(!rig.stream.hello.inventory.contains(&id));
        rig.stream.order(Order::Forget(last));
        rig.ended().await;
    }
    rig.finish().await;
}

async fn a_task_runs_once_through_reconnects_and_repeated_launches() {
    let mut rig = Rig::start().await;
    let (gate, ledger) = (Gate::new(), rig.root.path().join("ledger"));
    let task = shell(format!("echo ran >> {}; echo before; {gate}; echo after", ledger.display()));
    let id = rig.launch(task.clone());
    rig.launch(task.clone());
    rig.log_with(id, "before").await;
    rig.reconnect(2).await;
    assert_eq!(rig.stream.hello.inventory, [id]);
    rig.launch(task.clone());
    gate.open();
    assert_eq!(rig.ended().await.succeeded().log, "before\nafter\n");
    rig.launch(task);
    rig.stream.order(Order::Cancel(shell("").id));
    rig.stream.order(Order::Forget(shell("").id));
    rig.run(shell("true")).await.succeeded();
    assert_eq!(std::fs::read_to_string(ledger).unwrap(), "ran\n");
    rig.finish().await;
}

async fn a_leader_with_an_older_epoch_is_left_unobeyed() {
    let mut rig = Rig::start().await;
    rig.reconnect(5).await;
    rig.reconnect(4).await;
    rig.launch(echo("stale"));
    assert!(rig.stream.report().await.is_none());
    rig.reconnect(5).await;
    assert_eq!(rig.stream.hello.inventory, []);
    rig.run(echo("current")).await.succeeded();
    rig.finish().await;
}

async fn an_attempt_that_is_forgotten_while_it_runs_is_ended_unreported() {
    let mut rig = Rig::start().await;
    let gate = Gate::new();
    let id = rig.launch(shell(format!("echo pid $$; {gate}")));
    let main = pids(&rig.log_with(id, "\n").await)[0];
    rig.stream.order(Order::Forget(id));
    until(|| !alive(main) && !rig.keeper_files(&format!("logs/{id}")).exists()).await;
    rig.run(echo("")).await;
    rig.reconnect(1).await;
    assert!(!rig.stream.hello.inventory.contains(&id));
    rig.finish().await;
}

async fn an_assignment_that_cannot_be_used_fails_with_the_reason_in_its_log() {
    let mut rig = Rig::start().await;
    let unknown = wire::Assignment { kind: r#"{"teleport": "x"}"#.into(), ..shell("").into() };
    rig.stream.send(wire::ToWorker { message: Some(to_worker::Message::Launch(unknown)) });
    let ended = rig.ended().await;
    ended.failed_with("this worker cannot run the task");
    assert!(ended.log.contains("teleport"));

    let mut unsafe_value = shell("echo $(( ${count} + 1 ))");
    unsafe_value.values = pairs(&[("count", "one; two")]);
    let ended = rig.run(unsafe_value).await;
    ended.failed_with("count");
    assert_eq!(ended.log.trim_end(), ended.message.as_ref().unwrap());
    rig.finish().await;
}

async fn a_burst_of_attempts_is_reported_once_each() {
    let mut rig = Rig::start().await;
    let task = |number| if number % 20 == 0 { shell("true") } else { echo("") };
    let mut waiting: BTreeSet<_> = (0..5000).map(|number| rig.launch(task(number))).collect();
    while !waiting.is_empty() {
        let ended = rig.ended().await;
        assert_eq!((waiting.remove(&ended.id), ended.ending), (true, Ending::Succeeded));
        rig.stream.order(Order::Forget(ended.id));
    }
    rig.finish().await;
}

trials![
    a_worker_keeps_its_id_and_changes_its_incarnation,
    bad_settings_are_refused,
    a_result_is_reported_after_every_reconnect_until_it_is_forgotten,
    a_task_runs_once_through_reconnects_and_repeated_launches,
    a_leader_with_an_older_epoch_is_left_unobeyed,
    an_attempt_that_is_forgotten_while_it_runs_is_ended_unreported,
    an_assignment_that_cannot_be_used_fails_with_the_reason_in_its_log,
    a_burst_of_attempts_is_reported_once_each,
];
