use iruka_model::changes::Changes;
use iruka_model::run::{RunRecord, RunState, Trigger};
use iruka_model::{RunId, Time, WorkspaceId};
use iruka_store::{RunSearch, Store, Window};

use crate::runs::run;
use crate::{leader, on_both, save, version, workspace};

on_both!(workflows_and_runs_are_found_by_number_and_by_text);

async fn workflows_and_runs_are_found_by_number_and_by_text(store: Store) {
    let (mut writer, home, all) = (leader(&store).await, workspace().id, Window { offset: 0, limit: 10 });
    assert_eq!(store.workspace_with_code(workspace().code).await.unwrap(), Some(workspace()));
    for (id, keys) in
        (1..).zip(["name: a_b", "name: a_b_c", "name: axb", "name: A_B", "name: d, description: 见 a_b"])
    {
        save(&mut writer, &[&version(id, 1, &format!("{{{keys}, tasks: {{t: {{echo: x}}}}}}"))]).await;
    }
    for (text, window, ids, total) in [
        ("a_b", all, vec![1, 5, 2], 3),
        ("见", all, vec![5], 1),
        ("", Window { offset: 1, limit: 2 }, vec![4, 3], 5),
    ] {
        let found = store.search_workflows(home, text, false, window).await.unwrap();
        assert_eq!((found.items.iter().map(|workflow| workflow.id.0).collect(), found.total), (ids, total));
    }
    let found = store.find_workflow(home, iruka_store::WorkflowKey::Code(3)).await.unwrap();
    assert_eq!(&*found.unwrap().name, "axb");

    let manual = |id, workflow, state| RunRecord {
        trigger: Trigger::Manual,
        started_at: Time::from_micros(10 - id),
        ..run(id, workflow, state)
    };
    let child = run(4, 1, RunState::Failed);
    let runs = vec![
        manual(1, 1, RunState::Failed),
        manual(2, 3, RunState::Queued),
        manual(3, 1, RunState::Succeeded),
        child,
    ];
    writer.commit(&Changes { runs, ..Changes::default() }).await.unwrap();
    let (any, time) = (RunSearch::default(), |micros| Some(Time::from_micros(micros)));
    let of_one = RunSearch { workflow_code: Some(1), ..any };
    for (workspace, search, ids) in [
        (home, any, vec![3, 2, 1]),
        (home, of_one, vec![3, 1]),
        (WorkspaceId(9), of_one, vec![]),
        (home, RunSearch { state: Some(RunState::Failed), ..of_one }, vec![1]),
        (home, RunSearch { text: Some("xb-1"), ..any }, vec![2]),
        (home, RunSearch { started_from: time(8), started_before: time(9), ..any }, vec![2]),
    ] {
        let found = store.search_runs(workspace, search, all).await.unwrap();
        assert_eq!(found.items.iter().map(|run| run.record.id.0).collect::<Vec<_>>(), ids, "{search:?}");
        assert_eq!(found.total, ids.len() as i64);
    }
    assert_eq!(store.numbered_run(home, RunId(4)).await.unwrap().unwrap().label, "a_b-1-4");
}
