use iruka_tests::{Run, Sandbox, Server, assert_contains, eventually};
use serde_json::{Value, json};

fn states(runs: Vec<Run>) -> Vec<String> {
    let mut states = Vec::from_iter(runs.into_iter().map(|run| run.state));
    states.sort();
    states
}

#[test]
fn the_demo_has_real_runs_to_repair_and_leaves_other_data_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("data/mine", "kept");
    let unused_database = [("IRUKA_DATABASE_URL", "not a database".to_owned())];
    let mut server = Server::start_with_variables(&sandbox, "--demo", &unused_database);
    let api = &server.api;
    let [warehouse, a, b] = ["default", "A", "B"].map(|name| api.workspace(name));

    assert_eq!(states(warehouse.runs("warehouse")), ["succeeded"]);
    assert_eq!(states(warehouse.runs("ods_orders")), ["succeeded"; 6]);
    assert_eq!(warehouse.list::<Value>("/workflows/ads_by_region/versions").len(), 2);
    let failed = warehouse.runs("dim_products").into_iter().find(|run| run.state == "failed").unwrap();
    assert!(failed.planned_at < failed.started_at);
    assert_contains!(api.log(failed.id, "snapshot"), "products.csv");
    let rerun = failed.parent.unwrap();
    api.control(rerun, "retry");
    assert_eq!(api.wait(rerun).state, "succeeded");

    eventually("the relay has called job2", || !b.runs("job2").is_empty());
    let waiting = b.runs("after_job1").into_iter().find(|run| run.ended_at.is_none()).unwrap();
    a.run("job1", json!({"at": waiting.planned_at.to_string()}));
    assert_eq!(api.wait(waiting.id).state, "succeeded");

    server.process.ctrl_c();
    server.process.exits_with(0);
    let left = std::fs::read_dir(sandbox.path("data")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(Vec::from_iter(left), ["mine"]);
}
