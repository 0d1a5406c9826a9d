//! A start that is repeated with its `Idempotency-Key` makes one run.

use std::sync::Barrier;
use std::thread;

use iruka_tests::{Api, Call, Run, Server};
use serde_json::json;

use crate::saying;

const PAY: &str = "{name: pay, params: {sum: 0}, tasks: {a: {shell: 'echo ${sum} >> ~/ledger'}}}";

fn pay(api: &Api, key: &str, sum: u32) -> Call {
    api.starting("pay").header("idempotency-key", key).json(&json!({"params": {"sum": sum}}))
}

#[test]
fn repeats_at_the_same_moment_share_one_run() {
    const REPEATS: usize = 16;
    let Server { api, sandbox, .. } = &Server::start();
    api.apply(PAY);
    let together = Barrier::new(REPEATS);
    let repeat = || {
        together.wait();
        pay(api, "invoice-1", 5).ok::<Run>().id
    };
    let ids =
        thread::scope(|scope| [(); REPEATS].map(|()| scope.spawn(repeat)).map(|call| call.join().unwrap()));

    assert_eq!(ids, [ids[0]; REPEATS]);
    api.wait(ids[0]);
    assert_eq!(api.runs().len(), 1);
    assert_eq!(sandbox.ledger(), ["5"]);
}

#[test]
fn a_key_outlives_its_run_and_the_server() {
    let mut server = Server::start();
    server.api.apply(PAY);
    let first = server.api.wait(pay(&server.api, "invoice-1", 5).ok::<Run>().id);
    assert_eq!(pay(&server.api, "invoice-1", 5).ok::<Run>(), first);
    server.restart();
    assert_eq!(pay(&server.api, "invoice-1", 5).ok::<Run>(), first);
    assert_eq!(server.api.runs().len(), 1);
}

#[test]
fn a_key_stands_for_one_request_to_one_workflow() {
    let Server { api, .. } = &Server::start();
    api.apply(PAY);
    api.apply(saying("other", "hello"));
    let first: Run = pay(api, "invoice-1", 5).ok();
    pay(api, "invoice-1", 500).refused(400);

    let next: Run = pay(api, "invoice-2", 5).ok();
    let other: Run = api.starting("other").header("idempotency-key", "invoice-1").ok();
    assert_eq!(api.runs().iter().map(|run| run.id).collect::<Vec<_>>(), [other.id, next.id, first.id]);
}

#[test]
fn a_refused_start_does_not_use_up_its_key() {
    let Server { api, .. } = &Server::start();
    pay(api, "invoice-1", 5).refused(404);
    api.apply(PAY);
    assert_eq!(api.wait(pay(api, "invoice-1", 5).ok::<Run>().id).state, "succeeded");
}
