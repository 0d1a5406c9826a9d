use iruka_model::alert::AlertState::{GivenUp, Sent, Waiting};
use iruka_model::alert::{Alert, AlertChanges, AlertChannel, AlertRecord, DeadlineWatch};
use iruka_model::changes::Changes;
use iruka_model::{Time, WorkflowId};
use iruka_store::{AlertFilter, Store};

use crate::{assert_same, leader, on_both, save, version, workspace};

on_both!(a_new_leader_reads_what_waits_and_only_what_has_ended_is_forgotten, a_version_keeps_its_alerts);

async fn a_new_leader_reads_what_waits_and_only_what_has_ended_is_forgotten(store: Store) {
    let (mut writer, home) = (leader(&store).await, workspace().id);
    let record = |(id, channel, state): (i64, &str, _)| {
        let alert =
            Alert { id, channel: channel.into(), state, reason: "'一'\0".into(), ..Alert::default() };
        ((home, id), AlertRecord { workspace: home, alert, ..AlertRecord::default() })
    };
    let (name, channel) =
        ((home, "a".into()), AlertChannel { workflow: Some("w".into()), ..Default::default() });
    let (key, due) = ((WorkflowId(1), Time::from_micros(7)), Time::from_micros(9));
    let watch =
        DeadlineWatch { due, zone: "UTC".into(), rules: vec![], run: None, setback: None, is_at_risk: true };
    let alerts = AlertChanges {
        channels: [(name.clone(), Some(channel.clone()))].into(),
        records: [(1, "a", Waiting), (2, "a", Sent), (3, "b", Waiting), (4, "a", Sent)].map(record).into(),
        watches: [(key, Some(watch.clone()))].into(),
        ..AlertChanges::default()
    };
    writer.commit(&Changes { alerts, ..Changes::default() }).await.unwrap();
    let read = writer.snapshot().await.unwrap().alerts;
    assert_eq!((read.channels, read.watches), ([(name.clone(), channel)].into(), [(key, watch)].into()));
    assert_eq!(read.waiting, [(1, "a", Waiting), (3, "b", Waiting)].map(|row| record(row).1));

    let alerts = AlertChanges {
        channels: [(name, None)].into(),
        records: [(3, "b", GivenUp), (5, "b", Sent)].map(record).into(),
        forgotten: [(home, 3)].into(),
        watches: [(key, None)].into(),
    };
    writer.commit(&Changes { alerts, ..Changes::default() }).await.unwrap();
    let read = writer.snapshot().await.unwrap().alerts;
    assert_eq!(
        (read.channels.len(), read.watches.len(), read.waiting.len(), read.last_ids[&home]),
        (0, 0, 1, 5)
    );

    let all = AlertFilter::default();
    for (filter, ids) in [
        (all, &[5, 4, 3, 1][..]),
        (AlertFilter { channel: Some("b"), ..all }, &[5, 3]),
        (AlertFilter { state: Some(Sent), before: Some(5), ..all }, &[4]),
    ] {
        let found = store.alerts(home, filter, 10).await.unwrap().items;
        assert_eq!(found.iter().map(|alert| alert.id).collect::<Vec<_>>(), ids);
    }
}

async fn a_version_keeps_its_alerts(store: Store) {
    let alerts = "[a, {channel: b, on: [success], to: [x@y.z], cc: [u@y.z]}]";
    let saved = version(1, 1, &format!("{{name: w, warn_after: 5m, alerts: {alerts}, tasks: {{a: {{}}}}}}"));
    save(&mut leader(&store).await, &[&saved]).await;
    assert_same(&store.version(WorkflowId(1), 1).await.unwrap().unwrap(), &saved);
}
