//! Stored secrets outlive a change of the cluster secret.

use iruka_tests::{Cluster, Node, Role, assert_contains};
use serde_json::json;

use super::await_log;

const MASTER: Node = Node::Master(0);

fn log_of_a_run(cluster: &Cluster) -> String {
    let run = cluster
        .api
        .launch("{name: use, tasks: {it: {shell: 'echo ${secret.key} ${connection.db.password} | rev'}}}");
    cluster.api.log(cluster.api.wait(run).id, "it")
}

#[test]
fn the_previous_cluster_secret_is_needed_once() {
    let plan = plan!().masters(1).workers(1).args(Role::Master, "--reconfigure --config master.toml");
    plan.sandbox.write("master.toml", "");
    let mut cluster = plan.start();
    let default = cluster.api.workspace("default");
    default.put("/secrets/key", json!({"value": "hunter2"}));
    default.put("/connections/db", json!({"url": "postgres://etl:swordfish@db.invalid"}));
    let readable = "hsifdrows 2retnuh\n";
    assert_eq!(log_of_a_run(&cluster), readable);

    let previous = std::mem::replace(&mut cluster.cluster_secret, "a new cluster secret".to_owned());
    let restart = |cluster: &mut Cluster, settings: String| {
        cluster.sandbox.write("master.toml", settings);
        cluster.kill(Role::Api);
        cluster.terminate(MASTER);
        cluster.await_exit(MASTER);
        cluster.start(MASTER);
        cluster.start_all();
    };
    restart(&mut cluster, String::new());
    assert_contains!(log_of_a_run(&cluster), "encrypted under another key", "IRUKA_PREVIOUS_CLUSTER_SECRET");

    restart(&mut cluster, format!("previous_cluster_secret = '{previous}'"));
    await_log(&cluster, MASTER, "no longer needed encrypted_anew=2");
    assert_eq!(log_of_a_run(&cluster), readable);
    restart(&mut cluster, String::new());
    assert_eq!(log_of_a_run(&cluster), readable);
}
