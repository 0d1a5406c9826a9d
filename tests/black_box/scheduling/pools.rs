//! Limits on how many tasks run at once.

use iruka_tests::{Server, assert_contains, eventually};
use serde_json::{Value, json};

use super::{await_reason, pool_use, putting_pool, start};

#[test]
fn a_pool_is_made_resized_and_deleted_only_when_nothing_uses_it() {
    const POOLED: &str = "{name: pooled, tasks: {say: {pool: db, echo: hello}}}";
    let Server { api, .. } = &Server::start();
    let deleting = || api.delete("/workspaces/default/pools/db");
    assert_contains!(api.post("/apply").body(POOLED).refused(400), "pool `db`");
    assert_contains!(putting_pool(api, "db", -1).refused(400), "-1");
    assert_contains!(api.put("/workspaces/default/pools/db").refused(400), "slots");
    assert_contains!(api.get("/workspaces/absent/pools").refused(404), "absent");
    assert_contains!(deleting().refused(404), "`db`");

    assert_eq!(
        putting_pool(api, "db", 0).ok::<Value>(),
        json!({"name": "db", "slots": 0, "running": 0, "waiting": 0})
    );
    let id = api.launch(POOLED);
    await_reason(api, id, "say", "pool `db`");
    assert_eq!(pool_use(api), (0, 1));
    assert_contains!(deleting().refused(409), "`pooled`");
    putting_pool(api, "db", 1).ok::<Value>();
    assert_eq!(api.wait(id).state, "succeeded");

    api.delete("/workspaces/default/workflows/pooled").ok::<Value>();
    assert_eq!(deleting().send().status, 204);
    assert_eq!(api.list::<Value>("/workspaces/default/pools"), [] as [Value; 0]);
}

/// Each task takes one of two locks, so a third at the same time would find none.
const CONTENDER: &str = r#"
    name: contender
    params: {number: 0}
    tasks:
      hold:
        pool: two
        timeout: TIMEOUT
        shell: |
          exec 8> ~/left 9> ~/right
          flock --nonblock 8 || flock --nonblock 9 || echo third >> ~/ledger
          echo ${number}/$IRUKA_ATTEMPT >> ~/ledger
          flock --shared ~/latch-${number} true
"#;

#[test]
fn slots_come_back_exactly_once_however_holders_and_waiters_end() {
    const TIMES_OUT: usize = 3;
    let mut server = Server::start();
    let (api, sandbox) = (&server.api, &server.sandbox.clone());
    putting_pool(api, "two", 2).ok::<Value>();
    let mut latches: Vec<_> = (0..20).map(|number| Some(sandbox.latch(&format!("latch-{number}")))).collect();
    let enter = |number| {
        api.apply(CONTENDER.replace("TIMEOUT", if number == TIMES_OUT { "200ms" } else { "1h" }));
        start(api, "contender", json!({"params": {"number": number}}))
    };
    let runs: Vec<_> = (0..20).map(enter).collect();
    let await_holders = |api, holders: [&str; 2], waiting| {
        let has_begun = |holder: &&str| sandbox.ledger().iter().any(|line| line == holder);
        eventually(&format!("{holders:?} have begun"), || holders.iter().all(has_begun));
        assert_eq!(pool_use(&api), (2, waiting), "with {holders:?}");
    };
    await_holders(api.clone(), ["0/1", "1/1"], 18);

    for (number, action) in
        [(19, "stop"), (18, "pause"), (17, "pause"), (17, "stop"), (1, "pause"), (0, "stop")]
    {
        api.control(runs[number], action);
        assert!(matches!(api.post(format!("/runs/{}/{action}", runs[number])).send().status, 200 | 409));
    }
    await_holders(api.clone(), ["1/1", "2/1"], 14);
    latches[1] = None;
    await_holders(api.clone(), ["2/1", "4/1"], 12);
    assert_eq!(api.run(runs[TIMES_OUT]).task("hold").attempt_states(), ["timed_out"]);

    server.restart();
    await_holders(server.api.clone(), ["2/1", "4/1"], 12);
    for holders in [["2/2", "4/2"], ["2/3", "4/3"]] {
        sandbox.kill_everything();
        server.restart();
        await_holders(server.api.clone(), holders, 12);
    }

    latches.clear();
    server.api.control(runs[18], "resume");
    let unsuccessful: Vec<_> =
        (0..20).filter(|&number| server.api.wait(runs[number]).state != "succeeded").collect();
    assert_eq!(unsuccessful, [0, TIMES_OUT, 17, 19]);
    assert_eq!(pool_use(&server.api), (0, 0));
    assert!(!sandbox.ledger().contains(&"third".to_owned()), "{:?}", sandbox.ledger());
}
