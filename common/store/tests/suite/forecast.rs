use std::collections::BTreeMap;

use iruka_model::changes::{AttemptChange, Changes, TaskChange};
use iruka_model::run::{AttemptRecord, AttemptState, Mode, RunRecord, RunState, TaskProgress, TaskState};
use iruka_model::{RunId, Time, Values, WorkflowId};
use iruka_store::Store;

use crate::runs::{attempt, run};
use crate::{assert_same, leader, on_both, save, version};

on_both!(a_forecast_reads_every_version_and_the_latest_history);

async fn a_forecast_reads_every_version_and_the_latest_history(store: Store) {
    let mut writer = leader(&store).await;
    let unscheduled = version(1, 1, "name: w\ntasks: {t: {shell: x}}");
    save(&mut writer, &[&unscheduled]).await;
    // Run N is planned at N, and takes N microseconds. The seventh fails, and the eighth is partial.
    let mut changes = Changes::default();
    for id in 1..=8 {
        let state = if id == 7 { RunState::Failed } else { RunState::Succeeded };
        let mode = if id == 8 { Mode::Partial } else { Mode::Normal };
        changes.runs.push(RunRecord { mode, planned_at: Time::from_micros(id), ..run(id, 1, state) });
        let outputs = Values::from([("run".into(), id.to_string())]);
        let progress = TaskProgress { state: TaskState::Succeeded, outputs, ..TaskProgress::default() };
        changes.tasks.push(TaskChange { run: RunId(id), task: "t".into(), progress });
        let (started_at, ended_at) = (Time::default(), Some(Time::from_micros(id)));
        let record = AttemptRecord { started_at, ended_at, ..attempt(id, AttemptState::Succeeded) };
        changes.attempts.push(AttemptChange { run: RunId(id), task: "t".into(), number: 1, record });
    }
    writer.commit(&changes).await.unwrap();

    assert_same(&store.whole_snapshot().await.unwrap().self_starting[0], &unscheduled);

    let histories = store.task_histories().await.unwrap();
    let history = &histories[&WorkflowId(1)]["t"];
    let mut durations = history.durations.clone();
    durations.sort_unstable();
    assert_eq!((durations, &*history.outputs["run"]), (vec![2, 3, 4, 5, 6], "6"));

    let (whole, part) = ((WorkflowId(1), None), (WorkflowId(1), Some("t".into())));
    let wanted =
        BTreeMap::from([(whole.clone(), Time::from_micros(7)), (part.clone(), Time::from_micros(8))]);
    let found = store.runs_since(&wanted).await.unwrap();
    let outline = |upstream| found[upstream].iter().map(|run| (run.id.0, run.task)).collect::<Vec<_>>();
    assert_eq!(outline(&whole), [(7, None), (8, None)]);
    assert_eq!(outline(&part), [(8, Some((TaskState::Succeeded, None)))]);
}
