//! Built-in topics.

use std::{env, fs};

use iruka_tests::{Server, assert_contains, binary, eventually, repository};
use serde_json::{Value, json};

use super::{cross_workspace, data_of, events_in, listening};

#[test]
fn a_job_triggers_one_in_another_workspace() {
    cross_workspace::show("topic: jobs", "topic: A/jobs", |workspace| {
        if workspace.name == "A" {
            workspace.put("/topics/jobs", json!({"share_read_only": ["B"]}));
        }
    });
}

#[test]
fn the_commands_of_the_example_do_what_its_readme_says() {
    let server = Server::start();
    let folder = repository().join("examples/cross-workspace");
    let readme = fs::read_to_string(folder.join("README.md")).unwrap();
    let script: String = readme.split("```").filter_map(|block| block.strip_prefix("sh\n")).collect();
    let path = format!("{}:{}", binary("iruka").parent().unwrap().display(), env::var("PATH").unwrap());
    let bash = server.sandbox.command("bash").args("-exc").arg(format!("cd \"$0\"\n{script}")).arg(folder);
    bash.env("PATH", path).env("IRUKA_URL", &server.api.url).env("IRUKA_TOKEN", &server.api.token).succeeds();

    let b = server.api.workspace("B");
    let calls = |workflow, count| -> Vec<_> {
        b.await_runs(workflow, count).iter().map(|run| run.task("call_job2").state.clone()).collect()
    };
    // What the two runs of job1 lead to depends on today's date.
    let (relayed, conditions) = (calls("job_agent", 7), calls("two_conditions", 5));
    assert_eq!(
        [0, 1, 3, 4, 5].map(|run| &relayed[run]),
        ["skipped", "succeeded", "succeeded", "skipped", "succeeded"]
    );
    assert_eq!(conditions[..4], ["succeeded", "skipped", "skipped", "succeeded"]);
    assert_eq!(b.api.run(b.runs("on_the_21st")[0].id).event().data, "job1,21");
    assert_eq!(b.await_runs("after_job1", 1)[0].state, "succeeded");
}

#[test]
fn a_webhook_that_is_repeated_with_its_key_starts_one_run() {
    let mut server = Server::start();
    let shop = server.api.add_user("ops", &[("shop", "developer")]).workspace("shop");
    shop.apply(listening("paid", "topic: payments"));
    let hook = shop.api.add_token(json!({"name": "hook", "workspace": "shop", "topic": "payments"}));
    let delivering = |server: &Server, key: &str, body: &'static str| {
        let call = hook.at(&server.api).workspace("shop").publishing("payments");
        call.header("content-type", "application/json").header("idempotency-key", key).body(body)
    };
    const BODY: &str = "{ \"note\": \"已付 ${x} #{1 + 1}\" }\n";

    let first: Value = delivering(&server, "a", BODY).ok();
    assert_eq!(delivering(&server, "a", BODY).ok::<Value>(), first);
    server.restart();
    assert_eq!(delivering(&server, "a", BODY).ok::<Value>(), first);
    assert_contains!(delivering(&server, "a", "other").refused(400), "key");
    assert_eq!(delivering(&server, "b", BODY).ok::<Value>()["sequence"], 2);

    let shop = shop.api.at(&server.api).workspace("shop");
    let runs = shop.await_runs("paid", 2);
    assert_eq!(data_of(&runs), [BODY, BODY]);
    assert_eq!(
        (runs[0].event().source.as_deref(), runs[0].event().sequence),
        (Some("topic shop/payments"), 1)
    );
    assert_eq!(shop.api.log(runs[0].id, "say").trim(), BODY.trim());
}

#[test]
fn a_body_that_is_not_text_or_is_too_large_is_refused_and_leaves_no_gap() {
    const LIMIT: usize = 1 << 20;
    let Server { api, .. } = &Server::start();
    let shop = api.add_workspace("shop");
    shop.publishing("orders").body("early").refused(404);
    shop.put("/topics/orders", json!({}));

    assert_contains!(shop.publishing("orders").body(b"caf\xe9".to_vec()).refused(400), "UTF-8");
    assert_contains!(shop.publishing("orders").body("a\0b").refused(400), "NUL");
    assert_contains!(shop.publishing("orders").body("x".repeat(LIMIT + 1)).refused(413), "1 MiB");
    assert_eq!([shop.publish("orders", ""), shop.publish("orders", &"x".repeat(LIMIT))], [1, 2]);
    assert_eq!(events_in(&shop, "orders").iter().map(String::len).collect::<Vec<_>>(), [0, LIMIT]);
}

#[test]
fn old_events_are_dropped_unless_a_trigger_has_yet_to_read_them() {
    let Server { api, sandbox, .. } = &Server::start();
    let (shop, latch) = (api.add_workspace("shop"), sandbox.latch("latch"));
    shop.apply("{name: slow, on_event: {topic: orders}, tasks: {a: {shell: flock --shared ~/latch true}}}");
    for data in ["taken", "waits"] {
        shop.publish("orders", data);
    }
    // This one is younger, so by the time that it has expired the others have too.
    shop.put("/topics/clock", json!({}));
    shop.publish("clock", "tick");
    for topic in ["orders", "clock"] {
        shop.put(format!("/topics/{topic}"), json!({"retention": "1s"}));
    }
    eventually("what has been read has expired", || {
        events_in(&shop, "clock").is_empty() && events_in(&shop, "orders").len() < 2
    });
    assert_eq!(events_in(&shop, "orders"), ["waits"]);

    drop(latch);
    assert_eq!(data_of(&shop.await_runs("slow", 2)), ["taken", "waits"]);
    eventually("the rest has expired", || events_in(&shop, "orders").is_empty());
    assert_eq!(shop.publish("orders", "next"), 3);
}
