//! Contents on their way from storage to a worker.

use iruka_tests::{Sandbox, Server, assert_contains, eventually};

use super::slow_bucket::{SlowBucket, TWO_CHUNKS};
use super::{noise, put, url};

fn serve_with(sandbox: &Sandbox, variables: &[(&str, String)]) -> Server {
    Server::start_with_variables(sandbox, "", variables)
}

#[test]
fn a_real_s3_server_takes_new_contents_and_old_ones_stay_readable() {
    let Some(bucket) = iruka_store::testing::service("IRUKA_TEST_S3") else { return };
    let bucket = reqwest::Url::parse(&bucket).unwrap();
    let variables = |secret: &str| {
        [
            ("IRUKA_S3_ENDPOINT", bucket.origin().ascii_serialization()),
            ("IRUKA_S3_BUCKET", format!("{}/资源", &bucket.path()[1..])),
            ("IRUKA_S3_ACCESS_KEY", bucket.username().to_owned()),
            ("IRUKA_S3_SECRET_KEY", secret.to_owned()),
        ]
    };
    let mut server = Server::start();
    let sandbox = server.sandbox.clone();
    put(&server.api, "old.txt", "from the database\n");

    server.process.kill();
    let mut server = serve_with(&sandbox, &variables(bucket.password().unwrap()));
    sandbox.write("large", noise(TWO_CHUNKS));
    server.iruka("resource create large").succeeds();
    put(&server.api, "new.txt", "from the bucket\n");
    let script = "cat old.txt new.txt; cmp large ~/large; env | grep -c S3_ || true";
    let run = server.api.launch(format!(
        "{{name: a, tasks: {{a: {{resources: [old.txt, new.txt, large], shell: '{script}'}}}}}}"
    ));
    assert_eq!(server.api.wait(run).state, "succeeded");
    assert_contains!(server.api.log(run, "a"), "from the database\nfrom the bucket\n0\n");

    server.process.kill();
    let mut server = serve_with(&sandbox, &variables("not-the-secret"));
    let refusal = server.api.put(url("more.txt")).body("more").refused(500);
    assert!(refusal.contains("the S3 bucket refused") && !refusal.contains("not-the-secret"), "{refusal}");
    server.restart();
    assert_contains!(server.iruka("resource download new.txt").exits_with(1).stderr, "without --s3-bucket");
}

#[test]
fn attempts_share_one_download_which_a_stop_ends_and_whose_hash_is_checked() {
    let bucket = SlowBucket::start();
    let Server { api, sandbox, .. } = &serve_with(&Sandbox::new(), &bucket.variables);
    sandbox.write("large", noise(TWO_CHUNKS));
    put(api, "large", noise(TWO_CHUNKS));
    api.apply("{name: one, tasks: {a: {resources: [large], shell: cmp large ~/large}}}");
    let stopped = api.start("one");
    bucket.await_later_reads(1);
    api.control(stopped, "stop");
    assert_eq!(api.wait(stopped).task("a").attempt_states(), ["stopped"]);

    let runs = [(); 4].map(|()| api.start("one"));
    bucket.await_later_reads(2);
    eventually("all four are on the worker", || api.workers()[0]["running"] == 4);
    bucket.release();
    assert!(runs.iter().all(|&run| api.wait(run).state == "succeeded"));
    assert_eq!(api.wait(api.start("one")).state, "succeeded");
    assert_eq!(bucket.reads(), [2, 2]);

    put(api, "small", "whole");
    bucket.damage_everything();
    let run = api.launch("{name: damaged, tasks: {a: {resources: [small], shell: cat small}}}");
    assert_eq!(api.wait(run).state, "failed");
    assert_contains!(api.log(run, "a"), "cannot fetch the resource `small`", "does not have the hash");
    assert_eq!(put(api, "small", "whole")["change"], "unchanged");
    assert_eq!(api.wait(api.start("damaged")).state, "succeeded");
}

#[test]
fn the_cache_keeps_to_its_limit_but_for_what_is_running_and_mends_itself() {
    let mut server = Server::start_with("--resource-cache 10B");
    let cache = server.sandbox.path("data/worker/resources");
    let files = || Vec::from_iter(std::fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path()));
    let cached = || Vec::from_iter(files().iter().filter_map(|file| std::fs::read_to_string(file).ok()));
    let printed = |server: &Server, path: &str| {
        let run = server
            .api
            .launch(format!("{{name: {path}, tasks: {{a: {{resources: [{path}], shell: cat {path}}}}}}}"));
        assert_eq!(server.api.wait(run).state, "succeeded");
        server.api.log(run, "a").lines().last().unwrap().to_owned()
    };
    for (path, content) in [("held", "above the limit"), ("x", "xxxxxx"), ("y", "yyyyyy")] {
        put(&server.api, path, content);
    }
    let mut gate = server.sandbox.gate("gate");
    let holding = server.api.launch("{name: hold, tasks: {a: {resources: [held], shell: cat ~/gate}}}");
    gate.await_task();
    assert_eq!(printed(&server, "x"), "xxxxxx");
    eventually("only what is running is left", || cached() == ["above the limit"]);
    gate.open();
    server.api.wait(holding);
    assert_eq!([printed(&server, "x"), printed(&server, "y")], ["xxxxxx", "yyyyyy"]);
    eventually("the latest is left", || cached() == ["yyyyyy"]);

    for is_restarted in [false, true] {
        let file = files().remove(0);
        std::fs::remove_file(&file).and_then(|()| std::fs::write(&file, "spoilt")).unwrap();
        if is_restarted {
            server.restart();
        }
        assert_eq!(printed(&server, "y"), "yyyyyy");
    }
}
