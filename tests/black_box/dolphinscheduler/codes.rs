//! A workspace's project code.

use iruka_proto::v1::iruka_client::IrukaClient;
use iruka_proto::v1::{CreateWorkspaceRequest, UpdateWorkspaceRequest};
use iruka_tests::{Api, Server, assert_contains};
use serde_json::{Value, json};

use super::{CODE, Project, failure, warehouse};
use crate::grpc::{connect_as_admin, drive};

const LARGEST: i64 = (1 << 53) - 1;

fn code_of(api: &Api, workspace: &str) -> i64 {
    api.workspace(workspace).get("").ok::<Value>()["code"].as_i64().unwrap()
}

#[test]
fn a_changed_code_keeps_the_history_and_outlasts_a_restart() {
    let mut server = Server::start();
    let (workspace, project) =
        warehouse(&server.api, "{name: w, tasks: {t: {echo: '${system.project.code}'}}}");
    let before = workspace.run("w", json!({})).id;
    server.iruka(format!("workspace update dw --code {LARGEST}")).succeeds();
    failure(project.instance(before), 10018);

    server.restart();
    let api = &server.api;
    let after = api.workspace("dw").run("w", json!({})).id;
    assert_eq!(Project::of(api, LARGEST).ids(&[]), [after, before]);
    assert_eq!([before, after].map(|id| api.log(id, "t")), [CODE, LARGEST].map(|code| format!("{code}\n")));
    api.put("/workspaces/late").json(&json!({"code": LARGEST})).refused(409);
    server.iruka(format!("workspace create late --code {CODE}")).succeeds();
    assert_eq!(code_of(api, "late"), CODE);
}

#[test]
fn no_two_workspaces_have_one_code() {
    let Server { api, .. } = &Server::start();
    let with =
        |method, name: &str, code: i64| api.workspace(name).call(method, "").json(&json!({"code": code}));
    // The code that the next workspace would have been given.
    let taken = code_of(api, "default") + 2;
    with("PUT", "a", taken).succeeds();
    api.add_workspace("b");
    assert_ne!(code_of(api, "b"), taken);

    for method in ["PUT", "PATCH"] {
        with(method, "a", taken).succeeds();
    }
    assert_contains!(with("PUT", "a", 500).refused(409), "exists");
    for (method, name) in [("PUT", "c"), ("PATCH", "b")] {
        assert_contains!(with(method, name, taken).refused(409), "workspace `a` has the code");
        for wrong in [0, -1, LARGEST + 1] {
            assert_contains!(with(method, name, wrong).refused(400), LARGEST.to_string());
        }
    }
    api.get("/workspaces/c").refused(404);

    api.delete("/workspaces/a").succeeds();
    failure(Project::of(api, taken).instances(&[]), 10018);
    with("PATCH", "b", taken).succeeds();
    api.add_workspace("a");
    assert_ne!(code_of(api, "a"), taken);
}

#[test]
fn a_code_is_chosen_through_grpc_and_audited() {
    let Server { api, .. } = &Server::start();
    drive(async {
        let mut client = IrukaClient::new(connect_as_admin(api).await);
        let made =
            client.create_workspace(CreateWorkspaceRequest { name: "dw".into(), code: Some(CODE) }).await?;
        assert_eq!(made.into_inner().code, CODE);
        let update = UpdateWorkspaceRequest { name: "dw".into(), code: Some(77), ..Default::default() };
        assert_eq!(client.update_workspace(update).await?.into_inner().code, 77);
        Ok(())
    });
    let entries = json!(api.list::<Value>("/audit?workspace=dw"));
    assert_eq!(
        crate::column(&entries, "detail"),
        ["code 77", &format!("code {CODE}; worker groups default")]
    );
}
