use std::time::Duration;

use iruka_model::changes::Changes;
use iruka_model::rerun::PastTime;
use iruka_model::run::{Mode, Parent, RunRecord, RunState, Trigger};
use iruka_model::{RunId, Time, WorkflowId};
use iruka_store::Store;

use crate::runs::run;
use crate::{assert_same, leader, on_both, save, version};

on_both!(a_plan_reads_versions_past_times_and_the_latest_durations);

async fn a_plan_reads_versions_past_times_and_the_latest_durations(store: Store) {
    let mut writer = leader(&store).await;
    let [old, new] = [1, 2].map(|number| version(1, number, &format!("name: w\ntasks: {{t{number}: {{}}}}")));
    save(&mut writer, &[&old, &new]).await;
    let child =
        |depth| Trigger::Parent(Parent { run: RunId(99), task: "t".into(), item: 0, depth, rerun: None });
    // Run N takes N seconds, and each two share a planned time.
    let record = |id: i64| RunRecord {
        planned_at: Time::from_micros(id / 2),
        started_at: Time::default(),
        ended_at: Some(Time::from_micros(id * 1_000_000)),
        mode: if id == 14 { Mode::Test } else { Mode::Normal },
        trigger: match id {
            8..=10 => child(1),
            12.. => child(0),
            _ => Trigger::Manual,
        },
        ..run(id, 1, if id == 13 { RunState::Failed } else { RunState::Succeeded })
    };
    writer.commit(&Changes { runs: (1..=14).map(record).collect(), ..Changes::default() }).await.unwrap();
    let (id, wanted) = (WorkflowId(1), [WorkflowId(1), WorkflowId(2)]);

    assert_eq!(store.inventory().await.unwrap().heads[0].version, 2);
    assert_same(&store.these_versions(&[(id, 2)]).await.unwrap()[0], &new);
    assert_same(&store.version_of_run(RunId(3)).await.unwrap().unwrap(), &old);

    let past = async |most| store.past_times(&wanted, Time::from_micros(4), most).await.unwrap();
    let expected = [(4, true), (5, false), (6, false)]
        .map(|(at, was_called)| PastTime { at: Time::from_micros(at), was_called });
    assert_eq!(past(3).await, Some([(id, expected.into())].into()));
    assert_eq!(past(2).await, None);

    let mut durations = store.run_durations(&wanted).await.unwrap().remove(&id).unwrap();
    durations.sort_unstable();
    assert_eq!(durations, Vec::from_iter((4..=12).map(Duration::from_secs)));
}
