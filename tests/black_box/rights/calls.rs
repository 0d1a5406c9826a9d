//! How a call shows its credential, and how long that lasts.

use std::io::Read;

use iruka_tests::{Call, Server};
use serde_json::json;

#[test]
fn a_wait_a_watch_and_a_followed_log_end_with_the_role_or_the_credential() {
    let Server { api, sandbox, .. } = &Server::start();
    let _gate = sandbox.gate("gate");
    let run = api.launch("{name: held, tasks: {it: {shell: 'echo begun; cat ~/gate'}}}");
    api.watch_until(run, |run| run.tasks.iter().any(|task| !task.attempts.is_empty()));

    for (name, removal, status) in
        [("ada", "/workspaces/default/members/ada", 404), ("bob", "/users/bob", 401)]
    {
        let user = api.add_user(name, &[("default", "viewer")]);
        std::thread::scope(|scope| {
            let wait = scope.spawn(|| user.get(format!("/runs/{run}?wait=1h")).refused(status));
            let streams = ["watch", "log?task=it&follow=true"].map(|path| {
                let mut stream = user.get(format!("/runs/{run}/{path}")).stream();
                stream.read_exact(&mut [0]).unwrap();
                stream
            });
            api.delete(removal).succeeds();
            for mut stream in streams {
                let broken = stream.copy_to(&mut std::io::sink()).unwrap_err();
                assert!(!broken.is_timeout(), "{broken:?}");
            }
            wait.join().unwrap();
        });
    }
}

#[test]
fn only_publishing_takes_the_token_as_a_password() {
    let Server { api, .. } = &Server::start();
    let own = api.workspace("default");
    own.put("/topics/jobs", json!({}));
    let call = |method, password: &str, path: &str| {
        let server = api.url.replace("://", &format!("://hook:{password}@"));
        Call::new(method, &format!("{server}/api/v1/workspaces/default/topics/jobs{path}"))
    };
    call("POST", &api.token, "/events").body("hello").succeeds();
    let refusal = call("POST", "wrong", "/events").body("hello").send();
    refusal.problem(401);
    assert!(refusal.header("www-authenticate").unwrap().starts_with("Basic realm="));
    call("POST", &api.token, "/events")
        .header("origin", "https://elsewhere.example")
        .body("forged")
        .refused(401);
    call("GET", &api.token, "/events").refused(401);
    call("DELETE", &api.token, "").refused(401);
    assert_eq!(own.publish("jobs", "next"), 2);
}
