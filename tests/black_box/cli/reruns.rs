//! What `rerun`, `backfill` and `lineage` print, and how they exit.

use iruka_tests::{Server, assert_contains};
use serde_json::Value;

const PLAN: &str =
    "\u{feff}domains:\r\n  sales:\r\n    ads: report\r\n    DIM:\r\n    ODS: [orders, 007]\r\n";
const SALES: &str = "rerun --plan plan.yaml --domain sales";

/// `orders` fails on the dates that name a file in the sandbox, and stands at the gate `DATE.gate` if there is one.
fn warehouse() -> Server {
    let server = Server::start();
    server.sandbox.write("plan.yaml", PLAN);
    server.api.workspace("default").apply(
        r#"
name: orders
timezone: Asia/Shanghai
schedule: {cron: "0 2 * * *"}
params: {biz_date: "$[yyyyMMdd-1]"}
tasks:
  load:
    shell: |
      if [ -p ~/${biz_date}.gate ]; then cat ~/${biz_date}.gate; fi
      if [ -e ~/${biz_date} ]; then echo the source is late; exit 3; fi
---
{name: "007", tasks: {it: {}}}
---
name: report
timezone: Asia/Shanghai
schedule: {cron: "0 3 * * *"}
tasks: {ready: {depends: {workflow: orders, period: today}}}
"#,
    );
    server.iruka("schedule disable --all").succeeds();
    server
}

#[test]
fn the_plan_comes_first_and_a_dry_run_starts_nothing() {
    let server = warehouse();
    let rows = server.iruka(format!("{SALES} --date 2026/1/15 --dry-run")).succeeds().rows();
    assert_eq!(rows[0], "DATE LAYER WORKFLOW PLANNED ZONE VALUE");
    assert_contains!(rows[1..3].join("\n"), "2026-01-15 ODS orders 2026-01-16 02:00 Asia/Shanghai 20260115");
    assert_eq!(rows[3], "2026-01-15 ads report 2026-01-16 03:00 Asia/Shanghai 2026-01-15");
    assert_contains!(
        rows.join("\n"),
        "3 runs of 3 workflows for 1 date, in 2 layers.",
        "Nothing was started."
    );
    assert!(server.api.runs().is_empty());

    let shown = server.iruka(format!("{SALES} --date 20260115 --wait")).succeeds().rows().join("\n");
    let (plan, progress) = shown.split_once("Ctrl-C leaves it going").expect("the run is named");
    assert_contains!(plan, "No estimate");
    assert_contains!(
        progress,
        "✓ orders for 2026-01-15 (planned 2026-01-16 02:00) succeeded",
        "DATE ODS ads\n2026-01-15 ✓ 2/2 ✓ 1/1",
        ": 3 runs"
    );
    assert_contains!(
        server.iruka(format!("{SALES} --date 20260115 --dry-run")).succeeds().stdout,
        "Estimate: "
    );
}

#[test]
fn mistakes_are_named_and_start_nothing() {
    let server = warehouse();
    server.sandbox.write("typos.yaml", "domains: {sales: {ODS: [order, '007'], ADS: [reprot]}}");
    server.sandbox.write("twice.yaml", "domains:\n  sales:\n    ODS: orders\n    ods: report\n");
    for (arguments, expected) in [
        ("--plan plan.yaml --domain sale", &["plan.yaml", "did you mean `sales`"][..]),
        ("--plan plan.yaml --domain sales --from-layer adss", &["did you mean `ADS`"]),
        ("--plan twice.yaml --domain sales", &["twice.yaml:4:5:"]),
        ("--plan absent.yaml --domain sales", &["cannot read absent.yaml"]),
        ("--plan plan.yaml", &["--domain"]),
        ("--plan plan.yaml --domain sales --downstream", &["--downstream"]),
        ("orders --layers ODS", &["--layers"]),
        ("orders --parallel 0", &["--parallel"]),
        ("orders --date 2026-02-30", &["2026-02-30"]),
    ] {
        let stderr = server.iruka(format!("rerun {arguments} --date 2026-01-15")).exits_with(2).stderr;
        iruka_tests::assert_contains_all(&stderr, expected);
    }
    let unknown =
        server.iruka("rerun --plan typos.yaml --domain sales --date 2026-01-15").exits_with(1).stderr;
    for near in ["`orders`", "`report`"] {
        assert_eq!(unknown.lines().filter(|line| line.contains(near)).count(), 1, "{unknown}");
    }
    assert!(!unknown.contains(r"\n"), "{unknown}");
    for times in ["", "--from 2026-01-01", "--to 2026-01-01", "--to 2026-01-01 --date 2026-01-01"] {
        server.iruka(format!("backfill orders {times}")).exits_with(2);
    }
    assert!(server.api.runs().is_empty());
}

#[test]
fn a_failure_is_named_with_the_command_that_goes_on() {
    let server = warehouse();
    server.sandbox.write("20260115", "");
    let failed = server.iruka(format!("{SALES} --date 2026-01-14..2026-01-16 --wait --json")).exits_with(1);
    let run = &failed.json::<Value>()["run"];
    assert_contains!(failed.stderr, "the source is late", format!("`iruka retry {run} --wait`"));

    let grid = "2026-01-14 ✓ 2/2 ✓ 1/1\n2026-01-15 ✗ 1/2 - 0/1\n2026-01-16 ✓ 2/2 ✓ 1/1";
    for (command, status) in [("wait", 1), ("show", 0)] {
        assert_contains!(
            server.iruka(format!("{command} {run}")).exits_with(status).rows().join("\n"),
            grid,
            "orders for 2026-01-15 (planned 2026-01-16 02:00)",
            "7 succeeded, 1 failed, 1 upstream_failed"
        );
    }
    std::fs::remove_file(server.sandbox.path("20260115")).unwrap();
    let retried = server.iruka(format!("retry {run} --wait")).succeeds().rows().join("\n");
    assert_contains!(retried, "2026-01-15 ✓ 2/2 ✓ 1/1", ": 9 runs");
}

#[test]
fn the_grid_is_live_and_outlasts_the_terminal_and_the_server() {
    let mut server = warehouse();
    let mut gate = server.sandbox.gate("20260115.gate");
    let command = server.iruka(format!("{SALES} --date 2026-01-15 --wait"));
    let mut first = command.env("NO_COLOR", "1").env("TERM", "xterm").on_terminal().spawn();
    gate.await_task();
    let shown = first.await_output("› 1/2");
    first.ctrl_c();

    let run = shown.split_once("Started run ").and_then(|(_, rest)| rest.split_once(';')).unwrap().0;
    let mut second = server.iruka(format!("wait {run}")).spawn();
    second.await_output(": 3 runs");
    server.restart_at_the_same_address();
    second.await_output("Lost the server");
    gate.open();
    assert_contains!(second.exits_with(0).rows().join("\n"), "2026-01-15 ✓ 2/2 ✓ 1/1");
}

#[test]
fn a_long_backfill_takes_few_lines_and_json_has_every_run() {
    let server = Server::start();
    server.api.apply("{name: daily, timezone: UTC, schedule: {cron: '0 2 * * *'}, tasks: {it: {}}}");
    let backfill = "backfill daily --from 2025-01-01 --to 2025-12-31 --parallel 8";
    let plan: Value = server.iruka(format!("{backfill} --dry-run --json")).succeeds().json();
    assert_eq!((plan["runs"].as_array().unwrap().len(), &plan["run"]), (365, &Value::Null));

    let rows = server.iruka(format!("{backfill} --wait")).succeeds().rows();
    assert_contains!(rows[1], "daily 365 2025-01-01 02:00..2025-12-31 02:00 UTC");
    assert_contains!(rows.join("\n"), "365 of 365 runs have ended.", "✓ 365/365");
    assert!(rows.len() < 40, "{rows:#?}");
}

#[test]
fn lineage_is_printed_in_every_format_with_names_as_text() {
    let server = warehouse();
    server.api.apply(r#"{name: 'a"]<b>', tasks: {ready: {depends: {workflow: report}}}}"#);
    let lineage = |arguments: &str| server.iruka(format!("lineage {arguments}")).succeeds().stdout;
    assert_eq!(
        lineage("report --upstream"),
        "default/orders\n  -> default/report (depends today)\ndefault/report\n"
    );
    assert!(!lineage("default/report --downstream").contains("orders"));
    assert_contains!(lineage("report --format dot"), r#"n2 [label="default/a\"]<b>"];"#, "n0 -> n1");
    assert_contains!(lineage("--format mermaid"), "flowchart LR", r#"["default/a#34;#93;#60;b#62;"]"#);
    assert_eq!(lineage("--json"), lineage("--format json"));
    assert_eq!(
        serde_json::from_str::<Value>(&lineage("--json")).unwrap()["edges"].as_array().unwrap().len(),
        2
    );
    server.iruka("lineage --json --format dot").exits_with(2);
    server.iruka("lineage --upstream").exits_with(2);
}
