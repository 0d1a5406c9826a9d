//! A worker's deadline holds for tasks of other OS users too.

use iruka_tests::{Node, Role, eventually};
use serde_json::json;

use super::LOST_AFTER;
use crate::run_as::is_root;

#[test]
fn the_keeper_of_a_frozen_worker_kills_another_users_processes() {
    if !is_root() {
        return;
    }
    let mut cluster = plan!().masters(1).workers(1).env(Role::Master, "IRUKA_LOST_AFTER", LOST_AFTER).start();
    cluster.api.workspace("default").patch("/grants", json!({"grant_run_as": ["nobody"]}));
    let script = r#"trap "" TERM; setsid -f env -i sleep 600; id -un; sleep 600"#;
    let run = cluster.api.launch(format!("{{name: long, tasks: {{it: {{shell: '{script}'}}}}}}"));
    cluster.api.watch_until(run, |run| !run.task("it").attempts.is_empty());
    eventually("it has started", || {
        cluster.api.log(run, "it") == "nobody\n" && cluster.sandbox.has_process("sleep")
    });
    cluster.freeze(Node::Worker(0));
    eventually("its processes have ended", || !cluster.sandbox.has_process("sleep"));
}
