//! Holds the API to `dolphinscheduler-cli`, a client that was written for DolphinScheduler itself.

use iruka_store::testing::service;
use iruka_tests::{Server, assert_contains, repository};
use serde_json::{Value, json};

use crate::column;

const WORKFLOW: &str = r#"
workflow:
  name: nightly
  project: dw
  global_params: {region: north}
  release_state: ONLINE
tasks:
  - name: extract
    type: SHELL
    command: |
      echo "extract ${region}"
      test -e ~/mended
  - name: load
    type: SHELL
    command: cat ~/gate
    depends_on: [extract]
"#;

/// Without `version`, it asks the server which release it is.
fn tour(version: Option<&str>) {
    let Some(python) = service("IRUKA_TEST_DSCTL_PYTHON") else { return };
    let Server { api, sandbox, .. } = &Server::start();
    let dsctl = |lines: &[&str]| -> Value {
        let command = sandbox.command(&python).arg(repository().join("tests/dsctl/batch.py"));
        let command = version.iter().fold(command, |command, version| command.env("DS_VERSION", version));
        let command = command.env("DS_API_URL", format!("{}/dolphinscheduler", api.url));
        command.env("DS_API_TOKEN", &api.token).stdin(&json!(lines).to_string()).succeeds().json()
    };

    sandbox.write("nightly.yaml", WORKFLOW);
    let made = dsctl(&[
        "doctor",
        "project create --name dw",
        "workflow create --file nightly.yaml",
        "schedule create --project dw --workflow nightly --cron '0 0 2 * * ?' --timezone Asia/Shanghai \
         --start '2090-01-01 00:00:00' --end '2091-01-01 00:00:00'",
        "workflow run nightly --project dw --param region=west",
    ]);
    assert!(!column(&made[0]["checks"], "status").contains(&&json!("error")), "{made}");
    assert_contains!(made[0].to_string(), version.unwrap_or("3.4.1"));

    let id = made[4]["workflowInstanceIds"][0].as_i64().expect("an id");
    let watch = format!("workflow-instance watch {id} --project dw --interval-seconds 1");
    let failed = dsctl(&[
        &format!("schedule online {} --project dw", made[3]["id"]),
        &watch,
        &format!("task-instance list --project dw --workflow-instance {id}"),
    ]);
    let schedule = api.workspace("dw").list::<Value>("/workflows")[0]["schedule"].take();
    assert_eq!(schedule["next_at"], "2089-12-31T18:00:00Z");
    assert_eq!(failed[1]["state"], "FAILURE");

    let mut gate = sandbox.gate("gate");
    sandbox.write("mended", "");
    let recovered = dsctl(&[
        &format!("task-instance log {}", failed[2]["totalList"][0]["id"]),
        &format!("workflow-instance recover-failed {id} --project dw"),
    ]);
    assert_contains!(crate::text(&recovered[0]["text"]), "\nextract west");
    gate.await_task();
    assert_eq!(dsctl(&[&format!("workflow-instance stop {id} --project dw"), &watch])[1]["state"], "STOP");
    assert_eq!(api.run(id).outline(), "stopped: extract succeeded, load stopped");
}

#[test]
fn it_works_under_the_names_of_3_2() {
    tour(Some("3.2.2"));
}

#[test]
fn it_works_under_the_names_of_the_release_that_it_probes() {
    tour(None);
}
