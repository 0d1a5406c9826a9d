//! The same operations through gRPC.

use iruka_proto::v1::iruka_client::IrukaClient;
use iruka_proto::v1::{self, Change, Decision, Join, Mode, RunRequest, RunState, TaskState};
use iruka_tests::{Server, assert_contains};
use tonic::{Code, Status};

use crate::grpc::{Connection, connect_as_admin, drive};
use crate::saying;

fn workspace() -> String {
    "default".to_owned()
}

fn named(name: &str) -> v1::NamedRequest {
    v1::NamedRequest { workspace: workspace(), name: name.into() }
}

fn code<T>(answer: Result<T, Status>) -> Code {
    answer.map_or_else(|status| status.code(), |_| Code::Ok)
}

/// The sub-workflow that the run waits for, once there is one.
async fn active_child(client: &mut IrukaClient<Connection>, id: i64) -> Result<i64, Status> {
    let mut updates = client.watch_run(RunRequest { id }).await?.into_inner();
    loop {
        let tasks = updates.message().await?.expect("a run that has not ended").tasks;
        if let Some(child) = tasks.iter().find_map(|task| task.cause) {
            return Ok(child);
        }
    }
}

#[test]
fn a_workspace_its_pools_and_its_calendars_are_managed() {
    let Server { api, .. } = &Server::start();
    drive(async {
        let mut client = IrukaClient::new(connect_as_admin(api).await);
        let keeping = v1::UpdateWorkspaceRequest { name: workspace(), ..Default::default() };
        let set_variables = [("a".into(), "1".into()), ("b".into(), "2".into())].into();
        let (timezone, join) = (Some("Asia/Tokyo".into()), Join::All.into());
        client
            .update_workspace(v1::UpdateWorkspaceRequest { timezone, join, set_variables, ..keeping.clone() })
            .await?;
        let unsetting = v1::UpdateWorkspaceRequest { unset_variables: vec!["a".into()], ..keeping.clone() };
        let updated = client.update_workspace(unsetting).await?.into_inner();
        assert_eq!((&*updated.timezone, updated.join()), ("Asia/Tokyo", Join::All));
        assert_eq!(updated.variables, [("b".into(), "2".into())].into());
        for wrong in [
            v1::UpdateWorkspaceRequest { timezone: Some("Moon".into()), ..keeping.clone() },
            v1::UpdateWorkspaceRequest { join: 9, ..keeping },
        ] {
            assert_eq!(code(client.update_workspace(wrong).await), Code::InvalidArgument);
        }

        let all = || v1::WorkspaceRequest { name: workspace() };
        let sized = |slots| v1::PutPoolRequest { workspace: workspace(), name: "db".into(), slots };
        assert_eq!(code(client.put_pool(sized(None)).await), Code::InvalidArgument);
        let pool = client.put_pool(sized(Some(3))).await?.into_inner();
        assert_eq!((pool.slots, client.list_pools(all()).await?.into_inner().items), (3, vec![pool]));

        let closed_on = |day: &str| {
            let calendar =
                v1::Calendar { name: "office".into(), holidays: vec![day.into()], ..Default::default() };
            v1::PutCalendarRequest { workspace: workspace(), calendar: Some(calendar) }
        };
        assert_eq!(code(client.put_calendar(closed_on("soon")).await), Code::InvalidArgument);
        let calendar = client.put_calendar(closed_on("2026-01-01")).await?.into_inner();
        assert_eq!(calendar.holidays, ["2026-01-01"]);
        assert_eq!(client.get_calendar(named("office")).await?.get_ref(), &calendar);
        assert_eq!(client.list_calendars(all()).await?.into_inner().items, [calendar]);

        for expected in [Code::Ok, Code::NotFound] {
            assert_eq!(code(client.delete_pool(named("db")).await), expected);
            assert_eq!(code(client.delete_calendar(named("office")).await), expected);
        }
        assert_eq!(code(client.get_calendar(named("office")).await), Code::NotFound);
        Ok(())
    });
}

#[test]
fn versions_schedules_and_marks_are_managed() {
    let Server { api, .. } = &Server::start();
    api.apply(saying("a", "one") + "schedule: {cron: '0 2 * * *', start: 2100-01-01}");
    api.apply(saying("a", "two"));
    drive(async {
        let (mut client, name) = (IrukaClient::new(connect_as_admin(api).await), || "a".to_owned());
        let switch =
            |enabled| v1::SwitchSchedulesRequest { workspace: workspace(), workflow: Some(name()), enabled };
        assert_eq!(code(client.switch_schedules(switch(Some(true))).await), Code::FailedPrecondition);

        let from = |from| v1::DiffVersionsRequest { workspace: workspace(), name: name(), from, to: None };
        assert_contains!(client.diff_versions(from(None)).await?.into_inner().text, "-schedule:");
        assert_eq!(code(client.diff_versions(from(Some(9))).await), Code::NotFound);
        let to = |version| v1::RollBackRequest { workspace: workspace(), name: name(), version };
        assert_eq!(code(client.roll_back(to(9)).await), Code::NotFound);
        assert_eq!(client.roll_back(to(1)).await?.get_ref().change(), Change::Updated);
        let page =
            |cursor| v1::ListVersionsRequest { workspace: workspace(), name: name(), limit: Some(2), cursor };
        let first = client.list_versions(page(None)).await?.into_inner();
        let rest = client.list_versions(page(first.next)).await?.into_inner();
        assert_eq!(
            first.items.iter().chain(&rest.items).map(|item| item.version).collect::<Vec<_>>(),
            [3, 2, 1]
        );

        assert_eq!(code(client.switch_schedules(switch(None)).await), Code::InvalidArgument);
        for enabled in [false, true] {
            let schedule = client.switch_schedules(switch(Some(enabled))).await?.into_inner().items.remove(0);
            assert_eq!(
                (&*schedule.when, schedule.enabled, schedule.next_at.is_some()),
                ("0 2 * * *", enabled, enabled)
            );
        }

        let days =
            |date: &str| v1::MarkDaysRequest { workspace: workspace(), workflow: name(), date: date.into() };
        assert_eq!(code(client.mark_days(days("soon")).await), Code::InvalidArgument);
        let marked = client.mark_days(days("2100-01-01..2100-01-02")).await?.into_inner().items;
        let times: Vec<_> = marked.iter().map(|run| run.planned_at.unwrap().to_string()).collect();
        assert_eq!(times, ["2100-01-01T02:00:00Z", "2100-01-02T02:00:00Z"]);
        Ok(())
    });
}

#[test]
fn a_run_is_started_in_part_decided_explained_and_retried() {
    let Server { api, .. } = &Server::start();
    api.apply("{name: inner, tasks: {ask: {approval: 'Load ${table}?'}}}");
    api.apply(
        "{name: outer, tasks: {before: {}, call: {after: before, workflow: inner}, last: {after: call}}}",
    );
    let plain =
        v1::StartRunRequest { workspace: workspace(), workflow: "outer".into(), ..Default::default() };
    drive(async {
        let mut client = IrukaClient::new(connect_as_admin(api).await);
        for (start, mode) in [
            (v1::StartRunRequest { dry_run: true, ..plain.clone() }, Mode::Dry),
            (v1::StartRunRequest { test: true, only: vec!["last".into()], ..plain.clone() }, Mode::Test),
        ] {
            assert_eq!(client.start_run(start).await?.get_ref().mode(), mode);
        }
        let part = v1::StartRunRequest { from: vec!["call".into()], to: vec!["call".into()], ..plain };
        let id = client.start_run(part).await?.get_ref().id;
        let inner = active_child(&mut client, id).await?;

        let decide = |decision: Decision| v1::DecideTaskRequest {
            run: inner,
            task: "ask".into(),
            decision: decision.into(),
            comment: "not today".into(),
        };
        assert_eq!(code(client.decide_task(decide(Decision::Unspecified)).await), Code::InvalidArgument);
        assert_eq!(client.decide_task(decide(Decision::Reject)).await?.get_ref().parent, Some(id));
        assert_eq!(code(client.decide_task(decide(Decision::Approve)).await), Code::FailedPrecondition);
        let wait = Some(prost_types::Duration { seconds: 100, nanos: 0 });
        let run = client.get_run(v1::GetRunRequest { id, wait }).await?.into_inner();
        assert_eq!(
            (run.state(), run.tasks[0].state(), run.tasks[1].cause),
            (RunState::Failed, TaskState::Skipped, Some(inner))
        );

        let why = client.explain_run(RunRequest { id }).await?.into_inner();
        assert_eq!(why.steps.iter().map(|step| step.task()).collect::<Vec<_>>(), ["call", "ask"]);
        assert_contains!(why.sentence, "rejected: not today");
        assert_eq!(code(client.explain_run(RunRequest { id: 999 }).await), Code::NotFound);

        let unknown = v1::RetryRunRequest { id, from: vec!["absent".into()], ..Default::default() };
        assert_eq!(code(client.retry_run(unknown).await), Code::NotFound);
        let params = [("table".into(), "orders".into())].into();
        client.retry_run(v1::RetryRunRequest { id, params, ..Default::default() }).await?;
        assert_eq!(active_child(&mut client, id).await?, inner);
        let again = client.get_run(v1::GetRunRequest { id: inner, wait: None }).await?.into_inner();
        assert_eq!(again.tasks[0].reason(), "waiting for approval: Load orders?");
        Ok(())
    });
}
