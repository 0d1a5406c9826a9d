//! Bad input gets a clear error and changes nothing. Input that only looks unusual works.

use std::io::{self, Read};

use iruka_tests::{Run, Server, assert_contains};
use reqwest::blocking::Body;
use serde_json::{Value, json};

use crate::{column, everything, saying};

const MIB: usize = 1 << 20;

/// Tries things on a server that has a workflow `a`. Afterwards it must hold the same, and still work.
fn assert_changes_nothing(attempts: impl FnOnce(&Server)) {
    let server = Server::start();
    server.api.apply(saying("a", "sound"));
    let before = everything(&server.api);
    attempts(&server);
    assert_eq!(everything(&server.api), before);
    assert_eq!(server.api.log(server.api.wait(server.api.start("a")).id, "say"), "sound\n");
}

/// A billion values in a few hundred bytes.
fn alias_bomb() -> String {
    let levels =
        (1..10).map(|level| format!("  p{level}: &p{level} [{}]\n", format!("*p{}, ", level - 1).repeat(10)));
    format!("{}params:\n  p0: &p0 boom\n{}", saying("a", "new"), levels.collect::<String>())
}

#[test]
fn a_bad_file_is_refused_by_the_command_and_by_the_server() {
    let files: [(Vec<u8>, &str); 11] = [
        ("name: a\ntasks: {say: {echo: 'cut off".into(), ":2:"),
        (r#"{"name": "a", "tasks": {"say": {}},}"#.into(), ":1:"),
        (b"name: a\ntasks: {say: {echo: \xff\xfe}}".into(), "UTF-8"),
        ((saying("a", "new") + "descripton: typo\n").into(), "`description`"),
        ((saying("a", "new") + "  say: {echo: again}\n").into(), ":5:3:"),
        (format!("{0}---\n{0}", saying("a", "new")).into(), "`a`"),
        (alias_bomb().into(), "alias"),
        (format!("name: a\ntasks: {}", "[".repeat(100_000)).into(), ":2:"),
        (saying(r#""a\0""#, "new").into(), "control character"),
        (r#"{"name": "a", "tasks": {"s\u0000y": {}}}"#.into(), "control character"),
        ((saying("a", "new") + r#"params: {p: "\0"}"#).into(), "NUL"),
    ];
    assert_changes_nothing(|server| {
        for (file, explanation) in files {
            server.sandbox.write("bad.yaml", &file);
            assert_contains!(server.iruka("apply bad.yaml").exits_with(2).stderr, "bad.yaml:", explanation);
            assert_contains!(server.api.post("/apply").body(file.clone()).refused(422), explanation);
            assert_contains!(
                server.api.put("/workspaces/default/workflows/a").body(file).refused(422),
                explanation
            );
        }
    });
}

#[test]
fn an_empty_text_prunes_nothing() {
    assert_changes_nothing(|server| {
        server.sandbox.write("flows/empty.yaml", "");
        server.iruka("apply flows --prune").exits_with(2);
        for nothing in ["", "[]"] {
            let reply = server.api.post("/apply?prune=true&workspace=default").body(nothing).send();
            assert!(matches!(reply.status, 400 | 422), "{reply:?}");
        }
    });
}

#[test]
fn an_oversized_body_is_refused_with_its_limit() {
    assert_changes_nothing(|Server { api, .. }| {
        let spaces = |length: usize| io::repeat(b' ').take(length as u64);
        let announced = Body::sized(spaces(64 * MIB + 1), 64 * MIB as u64 + 1);
        assert_contains!(api.post("/apply").body(announced).refused(413), "64 MiB");
        assert_contains!(api.starting("a").body(Body::new(spaces(8 * MIB + 1))).refused(413), "8 MiB");
        let large = json!({"params": {"large": "x".repeat(MIB + 1)}});
        assert_contains!(api.starting("a").json(&large).refused(400), "`large`", "1 MiB");
    });
}

#[test]
fn nul_in_a_name_or_a_parameter_is_refused() {
    assert_changes_nothing(|Server { api, .. }| {
        assert_contains!(
            api.starting("a").json(&json!({"params": {"p": "a\0b"}})).refused(400),
            "`p`",
            "NUL"
        );
        api.starting("a").json(&json!({"params": {"p\0": "a"}})).refused(400);
        api.put("/workspaces/a%00b").refused(400);
        for call in [
            api.post("/apply?workspace=a%00b").body(saying("a", "new")),
            api.starting("a%00"),
            api.get("/workspaces/a%00b"),
            api.get("/workspaces/default/workflows/a%00"),
            api.delete("/workspaces/default/workflows/a%00"),
        ] {
            let reply = call.send();
            assert!(matches!(reply.status, 400 | 404 | 422), "{reply:?}");
        }
    });
}

#[test]
fn crlf_a_byte_order_mark_and_chinese_names_work_like_clean_files() {
    const CLEAN: &str = r#"name: 每日 订单
workspace: 销售
params:
  业务日期: 一月
tasks:
  抽取/清洗:
    shell: |
      echo 日期 \
        ${业务日期}
      echo "行数=42" >> "$IRUKA_OUTPUT"
  报告:
    after: [抽取/清洗]
    python: |
      print("共", ${行数}, "行")
"#;
    let server = Server::start();
    server.sandbox.write("工作流/订单.yaml", format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")));
    server.iruka("apply 工作流").succeeds();
    let run: Run = server.iruka("start -w 销售 --wait").arg("每日 订单").json();
    assert_eq!(server.iruka(format!("logs {} 抽取/清洗", run.id)).succeeds().stdout, "日期 一月\n");
    assert_eq!(server.api.log(run.id, "报告"), "共 42 行\n");

    let again: Value = server.api.post("/apply").body(CLEAN).ok();
    assert_eq!(column(&again["items"], "change"), ["unchanged"]);
}
