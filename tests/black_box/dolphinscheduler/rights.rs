use iruka_tests::{Api, Server};
use serde_json::{Value, json};

use super::{CODE, Project, data, failure, warehouse};
use crate::{column, saying};

#[test]
fn each_call_needs_the_role_that_it_needs_in_rest() {
    let Server { api, .. } = &Server::start();
    let (_, own) = warehouse(api, &saying("w", "hi"));
    let code = own.code_of("w");
    let id = own.start(&code, &[]);
    let calls = |api: &Api, project| {
        let project = Project::of(api, project);
        [project.definitions(&[]), project.instances(&[]), project.instance(id), project.starting(&code, &[])]
    };
    let codes = |api: &Api| calls(api, CODE).map(|call| call.ok::<Value>()["code"].take());

    let operator = api.add_user("olga", &[("dw", "operator")]);
    let limited = operator.add_token(json!({"name": "reads", "role": "viewer"}));
    assert_eq!(codes(&api.add_user("vera", &[("dw", "viewer")])), [0, 0, 0, 30001]);
    assert_eq!(codes(&limited), [0, 0, 0, 30001]);
    let stranger = api.add_user("sam", &[("other", "admin")]);
    for (hidden, absent) in calls(&stranger, CODE).into_iter().zip(calls(&stranger, 77)) {
        assert_eq!(failure(hidden, 10018).replace(&CODE.to_string(), "77"), failure(absent, 10018));
    }
    assert_eq!(own.ids(&[]), [id]);

    assert_eq!(codes(&operator), [0; 4]);
    let starts = json!(api.list::<Value>("/audit?action=run.start"));
    assert_eq!(column(&starts, "user"), ["olga", "admin"]);

    api.delete("/users/olga").succeeds();
    for token in [operator.token, "wrong".to_owned(), String::new()] {
        for reply in calls(&Api { token, ..api.clone() }, CODE).map(|call| call.send()) {
            assert_eq!((reply.status, &*reply.body), (401, ""));
        }
    }
}

#[test]
fn nothing_of_one_project_is_reached_through_another() {
    let Server { api, .. } = &Server::start();
    let (_, project) = warehouse(api, &saying("w", "hi"));
    let code = project.code_of("w");
    let id = project.start(&code, &[]);
    api.workspace("other").put("", json!({"code": 77}));
    for caller in [api, &api.add_user("sam", &[("other", "admin")])] {
        let other = Project::of(caller, 77);
        assert_eq!(data(other.definitions(&[]))["total"], 0);
        assert!(other.ids(&[]).is_empty() && other.ids(&[("processDefineCode", &code)]).is_empty());
        failure(other.instance(id), 50001);
        failure(other.starting(&code, &[]), 50003);
    }
}
