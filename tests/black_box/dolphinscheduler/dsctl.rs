//! Holds the API to `dolphinscheduler-cli`, a client that was written for DolphinScheduler itself.

use iruka_store::testing::service;
use iruka_tests::{Server, assert_contains};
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
    let dsctl = |arguments: &str, more: &[&str]| {
        let command = sandbox.command(&python).args("-m dsctl").args(arguments);
        let command = more.iter().fold(command, |command, argument| command.arg(argument));
        let command = version.iter().fold(command, |command, version| command.env("DS_VERSION", version));
        let command = command
            .env("DS_API_URL", format!("{}/dolphinscheduler", api.url))
            .env("DS_API_TOKEN", &api.token);
        command.succeeds().json::<Value>()["data"].take()
    };
    let in_project = |arguments: &str| dsctl(arguments, &["--project", "dw"]);

    let diagnosis = dsctl("doctor", &[]);
    assert!(!column(&diagnosis["checks"], "status").contains(&&json!("error")), "{diagnosis}");
    assert_contains!(diagnosis.to_string(), version.unwrap_or("3.4.1"));
    dsctl("project create --name dw", &[]);
    sandbox.write("nightly.yaml", WORKFLOW);
    dsctl("workflow create --file nightly.yaml", &[]);

    let when = ["--cron", "0 0 2 * * ?", "--start", "2090-01-01 00:00:00", "--end", "2091-01-01 00:00:00"];
    let schedule = dsctl("schedule create --project dw --workflow nightly --timezone Asia/Shanghai", &when);
    assert_eq!(in_project(&format!("schedule online {}", schedule["id"]))["releaseState"], "ONLINE");
    assert_eq!(
        api.workspace("dw").list::<Value>("/workflows")[0]["schedule"]["next_at"],
        "2089-12-31T18:00:00Z"
    );

    let id = in_project("workflow run nightly --param region=west")["workflowInstanceIds"][0]
        .as_i64()
        .expect("an id");
    let watch = || {
        // It would only poll.
        api.wait(id);
        in_project(&format!("workflow-instance watch {id}"))["state"].take()
    };
    assert_eq!(watch(), "FAILURE");
    let tasks = in_project(&format!("task-instance list --workflow-instance {id}"));
    let log = dsctl(&format!("task-instance log {}", tasks["totalList"][0]["id"]), &[]);
    assert_contains!(crate::text(&log["text"]), "\nextract west");

    let mut gate = sandbox.gate("gate");
    sandbox.write("mended", "");
    in_project(&format!("workflow-instance recover-failed {id}"));
    gate.await_task();
    in_project(&format!("workflow-instance stop {id}"));
    assert_eq!(watch(), "STOP");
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
