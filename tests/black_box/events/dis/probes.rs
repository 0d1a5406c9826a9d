//! Testing connections of other kinds than streams.

use std::net::TcpListener;

use iruka_store::testing::service;
use iruka_tests::{Api, Sandbox, assert_contains};
use serde_json::{Value, json};

use super::client::{endpoint, probe};
use crate::text;

#[test]
fn an_unknown_kind_is_only_connected_to_and_the_answer_says_so() {
    let open = TcpListener::bind("127.0.0.1:0").unwrap();
    // Bound, so that it stays this test's, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (open, closed) = (open.local_addr().unwrap(), closed.local_addr().unwrap());

    let answer = probe(&endpoint(&format!("redis://user:secret@{closed},{open}/db"))).unwrap();
    assert_contains!(
        answer,
        format!("port {} of 127.0.0.1 is open", open.port()),
        "the login was not checked"
    );
    assert_contains!(probe(&endpoint(&format!("redis://{closed}"))).unwrap_err(), "cannot reach", "refused");
    assert_contains!(probe(&endpoint("odd://127.0.0.1")).unwrap_err(), "needs a port");
}

/// The answers of `iruka connection test`, from a server that has these variables.
fn tested(sandbox: &Sandbox, variables: &[(&str, &str)], urls: &[(&str, i32)]) -> Vec<String> {
    let token = "0123456789abcdef0123456789abcdef";
    let serve =
        sandbox.iruka("serve --json --listen 127.0.0.1:0 --data data").env("IRUKA_ADMIN_TOKEN", token);
    let mut server = variables.iter().fold(serve, |serve, (name, value)| serve.env(name, value)).spawn();
    let ready: Value = server.await_output("\n").parse().unwrap();
    let api = Api { url: text(&ready["url"]).to_owned(), token: token.to_owned() };
    let team = api.add_workspace("team");
    let test = |&(url, code): &(&str, i32)| {
        team.put("/connections/db", json!({"url": url}));
        let command = sandbox.iruka("connection test db -w team").env("IRUKA_URL", &api.url);
        let output = command.env("IRUKA_TOKEN", token).exits_with(code);
        output.stdout + &output.stderr
    };
    urls.iter().map(test).collect()
}

#[test]
fn postgresql_is_signed_in_to_with_nothing_of_the_workers_own() {
    let Some(url) = service("IRUKA_TEST_POSTGRES") else { return };
    let password = endpoint(&url).password.unwrap().0;
    let sandbox = Sandbox::new();
    sandbox.write("pgpass", format!("*:*:*:*:{password}\n"));
    let (passwords, nowhere) = (sandbox.path("pgpass"), sandbox.path("nowhere"));
    std::fs::set_permissions(&passwords, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    let (passwords, nowhere) = (passwords.to_str().unwrap(), nowhere.to_str().unwrap());
    let variables = [
        ("PGPASSWORD", &*password),
        ("PGPASSFILE", passwords),
        ("PGUSER", "other"),
        ("PGDATABASE", "other"),
        ("PGHOST", nowhere),
        ("PGSSLMODE", "verify-full"),
        ("PGSSLROOTCERT", nowhere),
    ];
    let urls = [
        (&*url, 0),
        (&format!("{}?host={nowhere}&sslrootcert={nowhere}", url.replacen("postgres", "postgresql", 1)), 0),
        (&url.replace(&password, "wrong-Word-3c1e"), 1),
        (&url.replace(&format!(":{password}"), ""), 1),
        (&format!("{url}?sslmode=require"), 1),
    ];
    let answers = tested(&sandbox, &variables, &urls);
    let expected =
        ["to PostgreSQL ", "to PostgreSQL ", "authentication failed", "password", "does not support TLS"];
    for (answer, expected) in answers.iter().zip(expected) {
        assert_contains!(answer, expected);
        assert!(!answer.contains(&password) && !answer.contains("wrong-Word"), "{answer}");
    }

    let answers = tested(&Sandbox::new(), &[("PGOPTIONS", "-c role=other")], &[(&url, 0)]);
    assert_contains!(answers[0], "the login was not checked", "PGOPTIONS");
}
