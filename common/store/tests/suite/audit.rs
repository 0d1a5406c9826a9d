use iruka_model::Time;
use iruka_model::audit::{AuditEntry, AuditRecord};
use iruka_model::changes::Changes;
use iruka_store::{AuditFilter, Store};

use crate::{leader, on_both};

on_both!(entries_are_filtered_and_paged_newest_first);

pub fn record(at: i64, serial: i64, user: &str, workspace: Option<&str>, action: &str) -> AuditRecord {
    let entry = AuditEntry {
        at: Time::from_micros(at),
        user: user.into(),
        workspace: workspace.map(Into::into),
        action: action.into(),
        target: serial.to_string(),
        detail: "'; --".to_owned(),
    };
    AuditRecord { serial, entry }
}

async fn entries_are_filtered_and_paged_newest_first(store: Store) {
    let audit = vec![
        record(10, 1, "ada", Some("sales"), "run.start"),
        record(20, -7, "bob", None, "user.create"),
        record(20, 2, "bob", Some("sales"), "run.stop"),
        record(20, 3, "ada", Some("ops"), "runner.stop"),
        record(30, -9, "ada", Some("sales"), "member.set"),
    ];
    let newest_first: Vec<_> = audit.iter().rev().map(|record| record.entry.clone()).collect();
    leader(&store).await.commit(&Changes { audit, ..Changes::default() }).await.unwrap();

    let all = AuditFilter::default();
    for (filter, expected) in [
        (AuditFilter { workspace: Some("sales"), ..all }, vec!["-9", "2", "1"]),
        (AuditFilter { user: Some("bob"), ..all }, vec!["2", "-7"]),
        (AuditFilter { action: Some("run"), ..all }, vec!["2", "1"]),
        (AuditFilter { action: Some("run.stop"), ..all }, vec!["2"]),
        (AuditFilter { action: Some("run.st"), ..all }, vec![]),
        (AuditFilter { workspace: Some("sales"), user: Some("ada"), action: Some("run"), ..all }, vec!["1"]),
    ] {
        let entries = store.audit(filter, 10).await.unwrap().items;
        assert_eq!(entries.iter().map(|entry| &entry.target).collect::<Vec<_>>(), expected, "{filter:?}");
    }

    let (mut read, mut before) = (Vec::new(), None);
    for (cursor, next) in [(Some("20_3"), Some((20, 3))), (Some("20_-7"), Some((20, -7))), (None, None)] {
        let page = store.audit(AuditFilter { before, ..all }, 2).await.unwrap();
        assert_eq!(page.next.as_deref(), cursor);
        read.extend(page.items);
        before = next;
    }
    assert_eq!(read, newest_first);
}
