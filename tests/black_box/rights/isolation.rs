//! Someone else's ids. A user may write in the workspace P, only read Q, and not see R.

use std::io::{BufRead, BufReader};

use iruka_tests::{Api, Call, Server, assert_contains};
use serde_json::{Value, json};

use crate::scheduling::{await_reason, child};
use crate::{column, everything, saying};

/// Is in everything that R has not shared: names, parameters, logs and reasons.
const HIDDEN: &str = "classified";

struct Scene {
    server: Server,
    user: Api,
    /// Failed runs.
    of_q: i64,
    of_r: i64,
}

impl Scene {
    fn new() -> Self {
        let server = Server::start();
        let user = server.api.add_user("user", &[("P", "developer"), ("Q", "viewer")]);
        server.api.add_user("classified_user", &[("R", "admin")]);
        let [_, of_q, of_r] = [("P", "own"), ("Q", "readable"), ("R", HIDDEN)].map(|(name, word)| {
            let workspace = server.api.workspace(name);
            workspace.put(format!("/pools/{word}"), json!({"slots": 1}));
            workspace.put(format!("/secrets/{word}"), json!({"value": word}));
            workspace.put(format!("/topics/{word}"), json!({}));
            workspace.patch("", json!({"variables": {word: word}}));
            workspace.apply(format!("{{name: {word}, tasks: {{work: {{shell: 'echo {word}; exit 1'}}}}}}"));
            workspace.run(word, json!({"params": {"word": word}})).id
        });
        Self { server, user, of_q, of_r }
    }
}

#[track_caller]
fn assert_hides(answer: &str) {
    assert!(!answer.contains(HIDDEN), "{answer}");
}

#[test]
fn nothing_of_r_is_shown_and_nothing_in_q_is_changed_or_started() {
    let Scene { server, user, of_q, of_r } = &Scene::new();
    let before = everything(&server.api);
    let reads =
        ["", "?wait=1m", "/watch", "/why", "/log?task=work", "/log?task=work&follow=true", "/log?task=x"];
    for path in reads {
        let refusal =
            |run: i64| user.get(format!("/runs/{run}{path}")).refused(404).replace(&run.to_string(), "ID");
        assert_eq!(refusal(*of_r), refusal(of_r + 1000));
        assert_hides(&user.get(format!("/runs/{of_q}{path}")).send().body);
    }
    assert_eq!(user.log(*of_q, "work"), "readable\n");

    let decision = json!({"task": "work", "decision": "succeed"});
    for (action, body) in [("retry", json!({})), ("stop", json!({})), ("decisions", decision)] {
        assert_contains!(user.post(format!("/runs/{of_q}/{action}")).json(&body).refused(403), "operator");
        user.post(format!("/runs/{of_r}/{action}")).json(&body).refused(404);
    }

    // Under P's address, a name of Q or R names nothing.
    let p = user.workspace("P");
    for name in ["readable", "Q%2Freadable", "classified", "R%2Fclassified", "classifie", "R%2Fclassifie"] {
        for (method, path) in [
            ("GET", format!("/workflows/{name}")),
            ("GET", format!("/workflows/{name}/versions")),
            ("GET", format!("/runs?workflow={name}")),
            ("GET", format!("/secrets/{name}")),
            ("GET", format!("/topics/{name}/events")),
            ("POST", format!("/workflows/{name}/runs")),
            ("POST", format!("/topics/{name}/events")),
            ("DELETE", format!("/workflows/{name}")),
            ("DELETE", format!("/pools/{name}")),
        ] {
            let reply = p.call(method, path).send();
            assert!(matches!(reply.status, 400 | 404), "{reply:?}");
            // It may repeat what was asked, but a near miss gets no hint.
            if !name.contains(HIDDEN) {
                assert_hides(&reply.body);
            }
        }
    }

    assert_eq!(column(&user.get("/workspaces").ok::<Value>()["items"], "name"), ["P", "Q"]);
    assert_eq!(user.pages::<Value>("/workspaces", 1).concat().len(), 2);
    let lists = ["", "/workflows", "/runs", "/pools", "/topics", "/secrets", "/members", "/triggers"];
    for path in lists {
        for workspace in ["P", "Q"] {
            assert_hides(&user.workspace(workspace).get(path).send().text());
        }
    }
    assert_eq!(p.list::<Value>(format!("/runs?cursor={}", of_r + 1)).len(), 1);
    assert_eq!(everything(&server.api), before);
}

#[test]
fn a_file_that_also_names_q_or_r_saves_nothing_anywhere() {
    let Scene { server, user, .. } = &Scene::new();
    let before = everything(&server.api);
    let of = |workspace| format!("workspace: {workspace}\n{}", saying("new", "hello"));
    for query in ["", "?dry_run=true"] {
        let applying =
            |other| user.post(format!("/apply{query}")).body(format!("{}---\n{}", of("P"), of(other)));
        assert_contains!(applying("Q").refused(403), "developer");
        assert_eq!(applying("R").refused(404).replace("`R`", "`S`"), applying("S").refused(404));
    }
    let refused = |call: Call| assert!(matches!(call.send().status, 400 | 403 | 404 | 422));
    for other in ["Q", "R"] {
        refused(user.workspace("P").applying(of(other)));
        refused(user.workspace("P").call("PUT", "/workflows/new").body(of(other)));
        refused(user.workspace(other).applying(of("P")).query("prune", "true"));
        refused(user.workspace(other).applying("[]").query("prune", "true"));
    }
    assert_eq!(everything(&server.api), before);
}

#[test]
fn a_workflow_of_p_reaches_nothing_that_q_or_r_has_not_shared() {
    let Scene { server, user, .. } = &Scene::new();
    let p = user.workspace("P");
    let others = || everything(&server.api).split_off(1);
    let before = others();
    // What saving says, and then what each task fails with.
    let attempt = |target: &str| {
        let saved = p.applying(format!(
            "name: reach\ntasks:\n  call: {{workflow: {target}}}\n  wait: {{depends: {{workflow: {target}, task: x}}}}\n  \
             loop: {{foreach: {{items: [1], workflow: {target}}}}}\n  send: {{publish: {{topic: {target}, data: x}}}}"
        ));
        let warnings = saved.ok::<Value>()["items"][0]["warnings"].to_string();
        let run = p.run("reach", json!({}));
        assert_eq!(run.outline(), "failed: call failed, wait failed, loop failed, send failed");
        let reasons: Vec<_> = run.tasks.iter().map(|task| task.reason()).collect();
        format!("{warnings} {reasons:?}").replace(target, "TARGET")
    };
    let missing = attempt("S/nothing");
    for target in ["Q/readable", "R/classified", "R/classifie"] {
        assert_eq!(attempt(target), missing);
    }
    assert_eq!(others(), before);
}

#[test]
fn why_and_watch_stop_at_the_edge_of_a_shared_workflow() {
    let Scene { server, user, .. } = &Scene::new();
    let (p, r) = (user.workspace("P"), server.api.workspace("R"));
    r.apply("{name: offered, share: [P], tasks: {classified_step: {workflow: classified}}}");
    p.apply("{name: calls, tasks: {a: {workflow: R/offered}}}");
    p.apply("{name: waits, tasks: {a: {depends: {workflow: R/offered, period: same_time}}}}");

    let calling = p.run("calls", json!({"at": "2026-01-01"})).id;
    let waiting = p.start("waits", json!({"at": "2026-01-01"}));
    await_reason(user, waiting, "a", "failed");
    for run in [calling, waiting] {
        assert_contains!(server.api.get(format!("/runs/{run}/why")).send().text(), HIDDEN);
        assert_contains!(user.get(format!("/runs/{run}/why")).send().text(), "where you have no role");
        for path in ["", "/why", "/log?task=a"] {
            assert_hides(&user.get(format!("/runs/{run}{path}")).send().body);
        }
        let mut updates = BufReader::new(user.get(format!("/runs/{run}/watch")).stream()).lines();
        assert_hides(&updates.find_map(|line| line.ok().filter(|line| line.starts_with("data:"))).unwrap());
    }
    user.get(format!("/runs/{}/why", child(user, calling, "a"))).refused(404);
}
