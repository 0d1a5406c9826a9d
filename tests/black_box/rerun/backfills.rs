//! `iruka backfill`.

use std::fs;

use iruka_tests::{Gate, Run, Server, eventually};
use serde_json::json;

use super::{apply, assert_succeeds, dependent, job, plain, plan, sorted};

#[test]
fn one_bad_date_does_not_stop_the_others() {
    let server = Server::start();
    let Server { api, sandbox, .. } = &server;
    apply(api, [plain("load")]);
    sandbox.write("break-load-0110", "");
    let mut gates = [1, 2, 3, 4].map(|day| sandbox.gate(&format!("load-010{day}")));

    let month = plan(&server, "backfill load --from 2024-01-02 --to 2024-01-31 --parallel 4");
    gates.iter_mut().for_each(Gate::await_task);
    assert_eq!(api.workspace("default").runs("load").len(), 4);
    let stopped = month.child(api, 1);
    api.control(stopped, "stop");
    api.wait(stopped);
    drop(gates);
    assert_eq!(api.wait(month.id()).state, "failed");

    let mut runs = api.workspace("default").runs("load");
    runs.sort_by_key(|run| run.planned_at);
    let outline = |run: &Run| format!("{} {}", run.planned_at.strftime("%-d"), run.state);
    let expected = (2..=31).map(|day| match day {
        3 => "3 stopped".to_owned(),
        11 => "11 failed".to_owned(),
        _ => format!("{day} succeeded"),
    });
    assert_eq!(runs.iter().map(outline).collect::<Vec<_>>(), expected.collect::<Vec<_>>());

    for cause in ["break-load-0110", "load-0102"] {
        fs::remove_file(sandbox.path(cause)).unwrap();
    }
    api.control(month.id(), "retry");
    assert_succeeds(api, &month);
    assert_eq!(sorted(&sandbox.ledger()[28..]), ["load-0102", "load-0110"]);
    assert_eq!(api.workspace("default").runs("load").len(), 30);
}

#[test]
fn a_serial_workflow_is_backfilled_while_its_schedule_fires() {
    let server = Server::start();
    let Server { api, sandbox, .. } = &server;
    let overlaps = ["wait", "discard", "replace"];
    let each_second = json!({"cron": "* * * * * ?"});
    apply(api, overlaps.map(|name| job(name, json!({"overlap": name, "schedule": each_second}))));
    let mut gates = overlaps.map(|name| sandbox.gate(&format!("{name}-0114")));
    let seven_ticks = "--from 2024-01-15T23:59:59 --to 2024-01-16T00:00:05 --parallel 3";
    let backfills = overlaps.map(|name| plan(&server, &format!("backfill {name} {seven_ticks}")));

    gates.iter_mut().for_each(Gate::await_task);
    let (held_since, runs) = (jiff::Timestamp::now(), |name| api.workspace("default").runs(name));
    for name in overlaps {
        eventually("a tick meets the backfill", || runs(name).iter().any(|run| run.planned_at > held_since));
    }
    drop(gates);

    for (name, backfill) in overlaps.into_iter().zip(&backfills) {
        assert_succeeds(api, backfill);
        let planned: Vec<_> = backfill.runs.iter().map(|run| (run.planned_at, "succeeded".into())).collect();
        let own = runs(name).into_iter().filter(|run| run.parent == backfill.run);
        assert_eq!(own.map(|run| (run.planned_at, run.state)).collect::<Vec<_>>(), planned, "{name}");
        assert_eq!(planned.len(), 7);
    }
}

#[test]
fn dates_go_in_order_and_a_bad_one_blocks_only_what_depends_on_it() {
    let server = Server::start();
    let Server { api, sandbox, .. } = &server;
    let from_the_second =
        json!({"schedule": {"cron": "0 2 * * *", "start": "2024-01-02", "end": "2024-12-31"}});
    apply(
        api,
        [
            plain("load"),
            dependent("sum", json!({"workflow": "load"}), json!({})),
            dependent("balance", json!({"workflow": "balance"}), from_the_second),
        ],
    );
    let added_by = |arguments: &str, exit_status| {
        let before = sandbox.ledger().len();
        server.iruka(format!("backfill {arguments} --wait")).exits_with(exit_status);
        sandbox.ledger().split_off(before)
    };

    let list = "load --date 2024-01-09 --date 2024-01-02..2024-01-03";
    assert_eq!(added_by(list, 0), ["load-0101", "load-0102", "load-0108"]);
    assert_eq!(added_by(&format!("{list} --reverse"), 0), ["load-0108", "load-0102", "load-0101"]);

    sandbox.write("break-load-0102", "");
    let with_downstream = added_by(&format!("{list} --downstream"), 1);
    assert_eq!(sorted(&with_downstream), ["load-0101", "load-0108", "sum-0101", "sum-0108"]);
    sandbox.write("break-balance-0102", "");
    assert_eq!(added_by("balance --date 2024-01-02..2024-01-05 --parallel 4", 1), ["balance-0101"]);
}
