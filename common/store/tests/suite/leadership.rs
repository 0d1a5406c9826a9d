use iruka_model::changes::Changes;
use iruka_model::command::{Answer, Receipt};
use iruka_model::workspace::Workspace;
use iruka_model::{Epoch, RunId, Time, WorkspaceId};
use iruka_store::{Store, StoreError};

use crate::{leader, on_both};

on_both!(
    a_deposed_writer_writes_nothing_and_cannot_return,
    a_rejected_commit_leaves_nothing_behind,
    receipts_are_kept_until_they_expire,
);

fn new_workspace(name: &str, code: i64) -> Changes {
    let workspace = Workspace { name: name.into(), id: WorkspaceId(code), code, ..crate::workspace() };
    Changes { workspaces: vec![workspace], last_run: RunId(code), ..Changes::default() }
}

fn receipt(key: &str, expires_at: i64) -> Receipt {
    let answer = Answer::StoredRun(RunId(7));
    Receipt { key: key.into(), digest: Some("d".into()), answer, expires_at: Time::from_micros(expires_at) }
}

async fn a_deposed_writer_writes_nothing_and_cannot_return(store: Store) {
    let mut old = leader(&store).await;
    let mut new = store.take_over(2, Epoch(40)).await.unwrap();
    assert_eq!((old.epoch(), new.epoch()), (Epoch(1), Epoch(41)));

    assert!(matches!(old.commit(&Changes::default()).await, Err(StoreError::Fenced)));
    assert!(matches!(old.commit(&new_workspace("late", 9)).await, Err(StoreError::Fenced)));
    drop(old);
    assert!(matches!(store.renew(1).await, Err(StoreError::Fenced)));
    assert_eq!(store.workspace("late").await.unwrap(), None);

    new.commit(&new_workspace("current", 5)).await.unwrap();
    let mut renewed = store.renew(2).await.unwrap();
    assert_eq!((renewed.epoch(), renewed.snapshot().await.unwrap().last_run), (Epoch(42), RunId(5)));
    assert!(matches!(new.commit(&new_workspace("stale", 6)).await, Err(StoreError::Fenced)));
}

async fn a_rejected_commit_leaves_nothing_behind(store: Store) {
    let mut writer = leader(&store).await;
    writer.commit(&Changes { receipts: vec![receipt("once", 1)], ..Changes::default() }).await.unwrap();
    let again = Changes { receipts: vec![receipt("once", 1)], ..new_workspace("twice", 2) };
    assert!(matches!(writer.commit(&again).await, Err(StoreError::Rejected(_))));
    drop(writer);

    let snapshot = store.renew(1).await.unwrap().snapshot().await.unwrap();
    assert_eq!((snapshot.workspaces.len(), snapshot.last_run), (1, RunId(0)));
}

async fn receipts_are_kept_until_they_expire(store: Store) {
    let mut writer = leader(&store).await;
    let receipts = vec![receipt("old", 10), receipt("young", 30)];
    writer.commit(&Changes { receipts, ..Changes::default() }).await.unwrap();
    let expire_receipts = Some(Time::from_micros(20));
    writer
        .commit(&Changes { receipts: vec![receipt("new", 40)], expire_receipts, ..Changes::default() })
        .await
        .unwrap();

    assert_eq!(store.receipt("old").await.unwrap(), None);
    assert_eq!(store.receipt("young").await.unwrap(), Some(receipt("young", 30)));
}

#[tokio::test]
async fn servers_that_start_together_migrate_once() {
    let Some(url) = iruka_store::testing::postgres_url().await else { return };
    let stores = futures::future::try_join_all((0..6).map(|_| Store::postgres(&url))).await.unwrap();
    assert_eq!(
        iruka_store::testing::query(&stores[0], "SELECT count(*) AS value FROM leadership").await,
        Some(1)
    );
}

#[tokio::test]
async fn a_writer_frozen_inside_a_commit_does_not_block_the_next_leader() {
    use sqlx::{Connection, Executor};

    let Some(url) = iruka_store::testing::postgres_url().await else { return };
    let store = Store::postgres(&url).await.unwrap();
    let mut frozen = sqlx::PgConnection::connect(&url).await.unwrap();
    frozen.execute("BEGIN; UPDATE leadership SET last_run_id = 99").await.unwrap();

    let mut writer = store.take_over(2, Epoch(0)).await.unwrap();
    assert!(frozen.execute("COMMIT").await.is_err());
    assert_eq!(writer.snapshot().await.unwrap().last_run, RunId(0));
}
