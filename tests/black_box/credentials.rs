//! Nothing is open by default, and tokens stay with their owner.

use std::os::unix::fs::PermissionsExt;

use iruka_tests::{Api, Call, Sandbox, Server, assert_contains};
use serde_json::Value;

use crate::{column, everything, saying, text};

/// Values of the header `authorization`, and its absence, that must not be let in.
pub fn bad_credentials(token: &str) -> [Option<String>; 6] {
    let bearer = |token: &str| Some(format!("Bearer {token}").trim().to_owned());
    [
        None,
        bearer(""),
        bearer("wrong"),
        bearer(&token[..token.len() - 1]),
        bearer(&format!("{token}0")),
        Some(token.into()),
    ]
}

fn mode(sandbox: &Sandbox, file: &str) -> u32 {
    sandbox.path(file).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn every_rest_operation_refuses_a_missing_or_wrong_token() {
    let Server { api, .. } = &Server::start();
    let run = api.wait(api.launch(saying("1", "hello"))).id;
    let before = everything(api);
    let document: Value = api.get("/openapi.json").ok();
    let mut operations = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        let path = path.replace("{ws}", "default").replace("{id}", &run.to_string());
        let path: Vec<_> =
            path.split('/').map(|part| if part.starts_with('{') { "1" } else { part }).collect();
        operations.extend(
            methods.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.join("/"))),
        );
    }
    operations.retain(|(_, path)| path != "/api/v1/sessions");
    assert!(operations.len() >= 69, "{operations:?}");

    for (method, path) in &operations {
        for credential in bad_credentials(&api.token) {
            let call = Call::new(method, &format!("{}{path}", api.url));
            let reply =
                credential.iter().fold(call, |call, value| call.header("authorization", value)).send();
            reply.problem(401);
            assert!(reply.header("www-authenticate").unwrap().ends_with("Bearer"));
        }
    }
    assert_eq!(everything(api), before);
    for (method, path) in &operations {
        let call = api.call(method, path.trim_start_matches("/api/v1"));
        if path.ends_with("/changes") {
            assert_eq!(call.first_line().0, 200);
            continue;
        }
        let reply = call.send();
        let is_served =
            !matches!(reply.status, 401 | 405 | 500..) && !reply.body.contains("nothing is served");
        assert!(is_served, "{method} with the right token: {reply:?}");
    }
}

#[test]
fn a_server_without_a_token_makes_one_and_keeps_it_private() {
    let sandbox = Sandbox::new();
    let mut tokens = Vec::new();
    for _ in 0..2 {
        let mut serve = sandbox.iruka("serve --json --listen 127.0.0.1:0 --data data").spawn();
        let ready: Value = serde_json::from_str(&serve.await_output("\n")).unwrap();
        let api = Api { url: text(&ready["url"]).into(), token: sandbox.read("data/token").trim().into() };
        assert_eq!(api.workers().len(), 1);
        serve.ctrl_c();
        let printed = serve.exits_with(0);
        assert!(!format!("{printed:?}").contains(&api.token), "{printed:?}");
        tokens.push(api.token);
    }
    assert!(tokens[0] == tokens[1] && tokens[0].len() >= 32, "{tokens:?}");
    assert_eq!((mode(&sandbox, "data"), mode(&sandbox, "data/token")), (0o700, 0o600));
}

#[test]
fn login_remembers_a_server_only_with_its_right_token() {
    let Server { api, .. } = &Server::start();
    api.apply(saying("orders", "hello"));
    let laptop = Sandbox::new();
    let login = |token: &str| laptop.iruka("login").arg(&api.url).stdin(&format!("{token}\n"));

    assert_contains!(login("wrong").exits_with(1).stderr, "token");
    assert_contains!(laptop.iruka("workflows").exits_with(1).stderr, "iruka login");

    assert!(!login(&api.token).succeeds().stdout.contains(&api.token));
    assert_eq!(column(&laptop.iruka("workflows").json::<Value>()["items"], "name"), ["orders"]);
    assert_eq!(mode(&laptop, ".config/iruka/login.json"), 0o600);
    assert_contains!(laptop.iruka("workflows").env("IRUKA_TOKEN", "wrong").exits_with(1).stderr, "token");

    laptop.iruka("logout").succeeds();
    laptop.iruka("workflows").exits_with(1);
}

#[test]
fn tasks_find_no_token_in_their_environment() {
    const LOOK: &str = r#"
        name: look
        tasks:
          shell: {shell: env, env: {ASKED_FOR: "${IRUKA_ADMIN_TOKEN} ${IRUKA_TOKEN}"}}
          python: {python: "import os; print(dict(os.environ))"}
    "#;
    let server = Server::start();
    let run = server.api.wait(server.api.launch(LOOK));
    server.sandbox.write("look.yaml", LOOK);
    let local = server.sandbox.iruka("run look.yaml").env("IRUKA_TOKEN", &server.api.token).succeeds().stdout;
    for seen in [server.api.log(run.id, "shell"), server.api.log(run.id, "python"), local] {
        assert_contains!(seen, "IRUKA_OUTPUT", "PATH");
        assert!(!seen.contains(&server.api.token), "{seen}");
    }
}
