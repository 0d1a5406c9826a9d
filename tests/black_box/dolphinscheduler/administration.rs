use iruka_tests::{Api, Call, PASSWORD, Server, assert_contains};
use serde_json::{Value, json};

use super::forms::{OLDER, assert_has, made, task};
use super::{CODE, Project, data, failure, warehouse};
use crate::{column, saying, text};

#[test]
fn a_project_keeps_its_description_its_parameters_and_its_preference() {
    let Server { api, .. } = &Server::start();
    let (root, form) = (Project::root(api), [("projectName", "数仓"), ("description", "nightly")]);
    let code = made(root.sending("POST", "/projects", &form))["code"].as_i64().unwrap();
    failure(root.sending("POST", "/projects", &form), 10019);
    let (project, workspace) = (Project::of(api, code), api.workspace("数仓"));
    workspace.apply(saying("w", "${region}"));
    let found = data(root.listing("/projects", &[("searchVal", "仓")]));
    assert_has(&found["totalList"][0], &json!({"code": code, "description": "nightly", "defCount": 1}));
    failure(project.sending("PUT", "", &[("projectName", "other")]), 10046);
    failure(project.call("DELETE", ""), 10137);

    let parameter = |name| [("projectParameterName", name), ("projectParameterValue", "east")];
    let number = made(project.sending("POST", "/project-parameter", &parameter("zone")))["code"].to_string();
    failure(project.sending("POST", "/project-parameter", &parameter("zone")), 10218);
    data(project.sending("PUT", &format!("/project-parameter/{number}"), &parameter("region")));
    assert_eq!(project.read(&format!("/project-parameter/{number}"))["paramName"], "region");
    assert_eq!(workspace.get("").ok::<Value>()["variables"], json!({"region": "east"}));
    data(project.sending("POST", "/project-parameter/delete", &[("code", &number)]));
    assert_eq!(data(project.listing("/project-parameter", &[]))["total"], 0);

    assert_eq!(project.read("/project-preference"), Value::Null);
    data(project.sending("PUT", "/project-preference", &[("projectPreferences", "{}")]));
    data(project.sending("POST", "/project-preference", &[("state", "0")]));
    assert_has(&project.read("/project-preference"), &json!({"preferences": "{}", "state": 0}));

    workspace.call("DELETE", "/workflows/w").succeeds();
    data(project.call("DELETE", ""));
    assert_eq!(made(root.sending("POST", "/projects", &form[..1]))["description"], Value::Null);
}

#[test]
fn a_data_source_follows_its_developers_and_nobody_else() {
    const SECRET: &str = "hunter2-hunter2";
    let Server { api, .. } = &Server::start();
    let (workspace, _) = warehouse(api, &saying("w", "hi"));
    let root = Project::root(api);
    let form = |host: &str, password: &str| {
        json!({"type": "POSTGRESQL", "name": "orders", "note": "the shop", "host": host, "port": 1, "database": "shop",
               "userName": "ann", "password": password, "other": {"sslpassword": SECRET}})
    };
    let source = made(root.call("POST", "/datasources").json(&form("127.0.0.1", SECRET)));
    failure(root.call("POST", "/datasources").json(&form("127.0.0.1", SECRET)), 10015);
    let path = format!("/datasources/{}", source["id"]);
    let tasks = json!([task(
        1,
        "q",
        "SQL",
        json!({"type": "POSTGRESQL", "datasource": source["id"], "sql": "select 1", "sqlType": "0"})
    )]);
    let copies = || {
        column(&json!(workspace.list::<Value>("/connections")), "url")
            .into_iter()
            .cloned()
            .collect::<Vec<_>>()
    };
    let saving = |api: &Api, name| Project::of(api, CODE).saving("POST", OLDER, name, &tasks, &[]);

    let stranger = api.add_user("sam", &[("dw", "developer")]);
    failure(Project::root(&stranger).call("GET", &path), 20004);
    made(saving(&stranger, "blind"));
    failure(saving(&api.add_user("vera", &[("dw", "developer"), ("default", "viewer")]), "seen"), 30001);
    assert!(copies().is_empty());
    let code = made(saving(api, "own"))["code"].to_string();
    assert_has(&Project::of(api, CODE).read(&format!("{OLDER}/{code}/tasks"))[0], &tasks[0]);
    assert_eq!(copies(), ["postgresql://ann:***@127.0.0.1:1/shop"]);

    assert_contains!(failure(root.call("PUT", &path).json(&form("127.0.0.2", "")), 10034), "given again");
    let mut shown = root.read(&path);
    assert_has(&shown, &json!({"host": "127.0.0.1", "note": "the shop", "password": "******"}));
    shown["database"] = "archive".into();
    let answers =
        [data(root.call("PUT", &path).json(&shown)), shown, source, data(root.listing("/datasources", &[]))];
    assert_eq!(
        (copies(), &answers[3]["total"]),
        (vec![json!("postgresql://ann:***@127.0.0.1:1/archive")], &json!(1))
    );
    let unreadable = failure(root.call("POST", "/datasources").json(&json!({"port": SECRET})), 10033);
    assert!(!json!([answers, unreadable, api.list::<Value>("/audit")]).to_string().contains(SECRET));
    assert_contains!(failure(root.call("DELETE", &path), 10038), "dw/own");
    assert_eq!(api.workspace("default").list::<Value>("/connections").len(), 1);
    workspace.call("DELETE", "/workflows/own").succeeds();
    data(root.call("DELETE", &path));
    assert!(copies().is_empty());
}

#[test]
fn a_session_cookie_serves_scripts_and_no_web_page() {
    let Server { api, .. } = &Server::start();
    let (_, project) = warehouse(api, &saying("w", "hi"));
    api.add_user("ann", &[("dw", "developer")]);
    let bare = |method, path: &str| Call::new(method, &format!("{}/dolphinscheduler{path}", api.url));
    let signing_in =
        |password| bare("POST", "/login").query("userName", "ann").query("userPassword", password);
    failure(signing_in("wrong"), 10013);
    failure(signing_in(PASSWORD).header("origin", "http://127.0.0.1:1"), 30001);
    let reply = signing_in(PASSWORD).send();
    let (cookie, rules) = reply.header("set-cookie").unwrap().split_once("; ").unwrap();
    assert_contains!(rules, "HttpOnly; SameSite=Strict");
    let with_cookie = |method, path: &str| bare(method, path).header("cookie", &format!("a=b; {cookie}"));

    let user = data(with_cookie("GET", "/users/get-user-info"));
    assert_has(&user, &json!({"userName": "ann", "userType": "GENERAL_USER"}));
    for (name, value) in [("origin", "null"), ("sec-fetch-site", "same-site")] {
        failure(with_cookie("POST", "/signOut").header(name, value), 30001);
    }
    let switch = format!("/projects/{CODE}{OLDER}/{}/versions/1", project.code_of("w"));
    failure(with_cookie("GET", &switch), 30001);
    data(bare("GET", &switch).header("sessionId", cookie.split_once('=').unwrap().1));

    let making = || {
        with_cookie("POST", "/access-tokens")
            .query("userId", &user["id"].to_string())
            .query("expireTime", "2099-12-31 00:00:00")
    };
    failure(making().query("token", "mine"), 70010);
    let token = made(making());
    let as_token = Project::root(&Api { token: text(&token["token"]).to_owned(), ..api.clone() });
    let listed = data(as_token.listing("/access-tokens", &[]));
    assert_has(
        &listed["totalList"][0],
        &json!({"id": token["id"], "token": "******", "expireTime": "2099-12-31 00:00:00"}),
    );
    data(with_cookie("DELETE", &format!("/access-tokens/{}", token["id"])));
    data(with_cookie("POST", "/signOut"));
    for call in [as_token.call("GET", "/users/get-user-info"), with_cookie("GET", "/users/get-user-info")] {
        assert_eq!(call.send().status, 401);
    }
    assert_eq!(bare("GET", "/actuator/health").ok::<Value>()["status"], "UP");
}
