//! `iruka rerun --plan`, and what a business date means.

use iruka_tests::{Gate, Sandbox, Server, assert_contains, repository};
use serde_json::{Value, json};

use super::{Plan, apply, assert_succeeds, job, plain, plan, schedule, sorted};

const PLAN: &str = "
domains:
  SHOP:
    ads: [sums]
    Dim: [items, places]
    DWS: []
    ODS: [raw]
  STOCK:
    DIM: [items]
    ADS: [counts]
  OWN:
    stage: [sums]
    ODS: [raw]
  MISSPELT:
    ODS: [raw, plases]
    ADS: [cuonts]
";

#[test]
fn layers_run_in_order_and_the_workflows_of_one_side_by_side() {
    let server = Server::start();
    let Server { api, sandbox, .. } = &server;
    apply(api, ["raw", "items", "places", "sums", "counts"].map(plain));
    sandbox.write("plan.yaml", PLAN);
    let rerun = |options: &str| format!("rerun --plan plan.yaml --date 2024-01-15 {options}");
    let dry = |options: &str| plan(&server, &rerun(&format!("--dry-run {options}")));

    let shop = dry("--domain SHOP");
    assert_eq!(shop.workflows(), ["raw", "items", "places", "sums"]);
    assert_eq!((shop.layers.len(), shop.run, shop.estimate_ms), (3, None, None));
    assert_eq!(dry("--domain OWN").workflows(), ["sums", "raw"]);
    assert_eq!(dry("--domain SHOP --layers ADS,ODS").workflows(), ["sums", "raw"]);
    assert_eq!(dry("--domain SHOP --from-layer DIM").workflows(), ["items", "places", "sums"]);
    let unknown = server.iruka(rerun("--domain MISSPELT")).exits_with(1).stderr;
    assert_contains!(unknown, "plases", "places", "cuonts", "counts");
    assert_eq!(api.runs(), []);

    let mut gates = ["items-0115", "places-0115"].map(|name| sandbox.gate(name));
    let both = plan(&server, &rerun("--domain SHOP --domain STOCK"));
    gates.iter_mut().for_each(Gate::await_task);
    assert_eq!(sandbox.ledger(), ["raw-0115"]);
    assert_eq!(api.workspace("default").runs("sums"), []);
    gates.into_iter().for_each(Gate::open);
    assert_succeeds(api, &both);
    let ledger = sandbox.ledger();
    assert_eq!(sorted(&ledger[1..3]), ["items-0115", "places-0115"]);
    assert_eq!(sorted(&ledger[3..]), ["counts-0115", "sums-0115"]);

    assert_eq!(api.get(format!("/runs/{}/plan", both.id())).ok::<Plan>().runs, both.runs);
    assert!(dry("--domain SHOP").estimate_ms.is_some_and(|estimate| estimate > 0));
}

#[test]
fn a_macro_picks_the_ticks_and_any_other_workflow_is_given_the_date() {
    let server = Server::start();
    let saying = |name: &str, schedule: Value, default: &str| {
        let tasks = json!({"say": {"shell": format!("echo {name} ${{biz_date}} >> ~/ledger")}});
        job(name, json!({"schedule": schedule, "params": {"biz_date": default}, "tasks": tasks}))
    };
    let daily = schedule("0 2 * * *");
    apply(
        &server.api,
        [
            saying("same_day", schedule("0 6,18 * * *"), "$[yyyy-MM-dd]"),
            saying("late", daily.clone(), "$[yyyyMMdd-3]"),
            saying("given", daily.clone(), "none"),
            saying("unscheduled", Value::Null, "none"),
            job("renamed", json!({"params": {"dt": "$[yyyy-MM-dd-2]"}})),
        ],
    );

    let all = plan(&server, "rerun same_day late given unscheduled --date 2024/1/15");
    assert_eq!(
        sorted(&all.ticks()),
        ["given 01-16T02", "late 01-18T02", "same_day 01-15T06", "same_day 01-15T18", "unscheduled 01-16T00"]
    );
    assert_succeeds(&server.api, &all);
    let said = sorted(&server.sandbox.ledger());
    let same_day = "same_day 2024-01-15";
    assert_eq!(said, ["given 2024-01-15", "late 20240115", same_day, same_day, "unscheduled 2024-01-15"]);
    let shown = all.runs.iter().map(|run| format!("{} {}", run.workflow, run.value.as_ref().unwrap()));
    assert_eq!(sorted(&shown.collect::<Vec<_>>()), said);

    let printed = server.iruka("rerun given --date 20240131..20240201 --wait").succeeds();
    assert_contains!(printed.stdout + &printed.stderr, "2024-02-02", "02:00", "20240201");
    assert_eq!(server.sandbox.ledger()[5..], ["given 20240131", "given 20240201"]);
    let renamed = plan(&server, "rerun renamed --date 2024-01-15 --param-name dt --dry-run");
    assert_eq!(renamed.ticks(), ["renamed 01-17T02"]);
    server.iruka("rerun given --date 2024-02-30").exits_with(2);
}

#[test]
fn the_warehouse_example_is_rebuilt_and_repaired_as_the_guide_says() {
    let sandbox = Sandbox::new();
    sandbox.command("cp").arg("-R").arg(repository().join("examples")).arg(".").succeeds();
    let server = Server::start_in(&sandbox, "--work-dir examples/warehouse");
    server.iruka("apply examples/warehouse/domains").succeeds();
    server.iruka("schedule disable --all").succeeds();
    let table = |name: &str| sandbox.read(&format!("examples/warehouse/out/2026-01-14/{name}.csv"));

    let both = "rerun --plan examples/warehouse-plan.yaml --domain SALES --domain CUSTOMERS";
    server.iruka(both).args("--date 2026-01-14 --wait").succeeds();
    assert_contains!(table("ads_by_region"), "west,127.70,airport", "south,60.50,junction");
    assert_eq!(table("ads_customer_growth"), "day,joined,total\n2026-01-13,2,2\n2026-01-14,1,3\n");

    let orders = "examples/warehouse/data/orders_web.csv";
    sandbox.write(orders, sandbox.read(orders) + "W-1011,2026-01-14,west,Grinder,1,89.90,paid\n");
    server.iruka("rerun ods_orders --downstream --date 2026-01-14 --wait").succeeds();
    assert_contains!(table("ads_by_region"), "west,217.60,airport");
    assert_contains!(table("ads_by_product"), "grinder,179.80,machines");
}
