//! Against a stand-in that follows Trino's description of its client protocol.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{get, post};
use iruka_tests::{assert_contains, eventually};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::Rig;

#[derive(Default)]
struct Coordinator {
    address: String,
    queries: Vec<Query>,
    /// What the next requests get in place of an answer.
    hiccups: Vec<u16>,
}

struct Query {
    text: String,
    /// Each as `name: value`, without `x-trino-`.
    headers: Vec<String>,
    has_begun: bool,
    is_cancelled: bool,
}

type Shared = Arc<Mutex<Coordinator>>;

fn start() -> (Runtime, Shared, Rig) {
    let runtime = Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let rig = Rig::new(&format!("jdbc:trino://{address}/hive/web?user=etl"));
    let shared = Arc::new(Mutex::new(Coordinator { address, ..Coordinator::default() }));
    let router = Router::new()
        .route("/v1/statement", post(submit))
        .route("/v1/statement/{query}/{page}", get(page).delete(cancel))
        .with_state(shared.clone());
    runtime.spawn(async { axum::serve(listener, router).await });
    (runtime, shared, rig)
}

impl Coordinator {
    fn hiccup(&mut self) -> Option<Response> {
        let status = StatusCode::from_u16(self.hiccups.pop()?).unwrap();
        (!status.is_success()).then(|| (status, [("Retry-After", "0")]).into_response())
    }

    fn link(&self, query: usize, page: usize) -> Value {
        format!("http://{}/v1/statement/{query}/{page}", self.address).into()
    }
}

async fn submit(State(shared): State<Shared>, headers: HeaderMap, text: String) -> Response {
    let mut trino = shared.lock().unwrap();
    if let Some(hiccup) = trino.hiccup() {
        return hiccup;
    }
    let own =
        headers.iter().filter_map(|(name, value)| Some((name.as_str().strip_prefix("x-trino-")?, value)));
    let headers = own.map(|(name, value)| format!("{name}: {}", value.to_str().unwrap())).collect();
    trino.queries.push(Query { text, headers, has_begun: false, is_cancelled: false });
    axum::Json(json!({"id": "q", "nextUri": trino.link(trino.queries.len() - 1, 0)})).into_response()
}

async fn page(State(shared): State<Shared>, Path((id, page)): Path<(usize, usize)>) -> Response {
    tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    let mut trino = shared.lock().unwrap();
    if let Some(hiccup) = trino.hiccup() {
        return hiccup;
    }
    let next = trino.link(id, page + 1);
    let query = &mut trino.queries[id];
    query.has_begun = true;
    let columns = json!([{"name": "a", "type": "varchar"}, {"name": "b", "type": "array(bigint)"}]);
    let warnings = json!([{"warningCode": {"code": 1, "name": "SLOW"}, "message": "too many stages"}]);
    let (headers, body) = match (&*query.text, page) {
        _ if query.is_cancelled => return StatusCode::GONE.into_response(),
        ("SELECT endless", _) | (_, 0) => (vec![], json!({"nextUri": next})),
        ("START TRANSACTION", _) => (vec![("X-Trino-Started-Transaction-Id", "t1")], json!({})),
        ("COMMIT" | "ROLLBACK", _) => (vec![("X-Trino-Clear-Transaction-Id", "true")], json!({})),
        ("USE lake.raw", _) => {
            (vec![("X-Trino-Set-Catalog", "lake"), ("X-Trino-Set-Schema", "raw")], json!({}))
        }
        ("SET SESSION both", _) => {
            (vec![("X-Trino-Set-Session", "a=1%2C2"), ("X-Trino-Set-Session", "b=3")], json!({}))
        }
        ("RESET SESSION b", _) => (vec![("X-Trino-Clear-Session", "b")], json!({})),
        ("INSERT rows", _) => {
            let columns = json!([{"name": "rows", "type": "bigint"}]);
            (vec![], json!({"updateType": "INSERT", "updateCount": 7, "columns": columns, "data": [[7]]}))
        }
        ("SELECT rows", 1) => {
            let data = json!([["x\"y", [9007199254740993_u64]]]);
            (vec![], json!({"nextUri": next, "columns": columns, "data": data, "warnings": warnings}))
        }
        ("SELECT rows", _) => {
            (vec![], json!({"columns": columns, "data": [[null, []]], "warnings": warnings}))
        }
        _ => {
            let place = json!({"lineNumber": 2, "columnNumber": 1});
            (
                vec![],
                json!({"error": {"message": "no such thing", "errorName": "NOT_FOUND", "errorLocation": place}}),
            )
        }
    };
    (AppendHeaders(headers), axum::Json(body)).into_response()
}

async fn cancel(State(shared): State<Shared>, Path((id, _)): Path<(usize, usize)>) -> StatusCode {
    shared.lock().unwrap().queries[id].is_cancelled = true;
    StatusCode::NO_CONTENT
}

#[test]
fn a_session_is_carried_in_headers_and_hiccups_are_ridden_out() {
    let (_runtime, trino, rig) = start();
    trino.lock().unwrap().hiccups = vec![504, 200, 429, 502, 200, 503];
    let ran = rig.run(
        r#"
  read:
    sql:
      connection: db
      transaction: true
      query: USE lake.raw; SET SESSION both; RESET SESSION b; SELECT rows
      outputs: {a: list, b: first}
  write: {after: read, sql: {connection: db, query: INSERT rows, outputs: {total: count}}}
  wrong: {after: write, sql: {connection: db, transaction: true, query: "\nSELECT\nnothing"}}
"#,
    );
    assert_eq!(
        (ran.output("read", "a"), ran.output("read", "b")),
        (r#"["x\"y",null]"#, "[9007199254740993]")
    );
    assert_eq!(ran.log("read").matches("WARNING: too many stages").count(), 1);
    assert_eq!(ran.output("write", "total"), "7");
    ran.failed("wrong", "query, line 3, in `SELECT nothing`: no such thing (NOT_FOUND)");

    let trino = trino.lock().unwrap();
    let texts = Vec::from_iter(trino.queries.iter().map(|query| &*query.text));
    assert_eq!(
        texts[4..],
        ["SELECT rows", "COMMIT", "INSERT rows", "START TRANSACTION", "SELECT\nnothing", "ROLLBACK"]
    );
    let (changed, fresh) = (trino.queries[4].headers.join("\n"), trino.queries[6].headers.join("\n"));
    assert_contains!(
        changed,
        "user: etl",
        "catalog: lake",
        "schema: raw",
        "session: a=1%2C2",
        "transaction-id: t1"
    );
    assert_contains!(
        fresh,
        "catalog: hive",
        "schema: web",
        "transaction-id: NONE",
        "time-zone: Asia/Shanghai"
    );
    assert!(!changed.contains("b=3") && !fresh.contains("session"), "{changed}\n{fresh}");
}

#[test]
fn a_stop_deletes_the_query_and_a_password_needs_tls() {
    let (_runtime, trino, rig) = start();
    let run = rig.start_one(json!({"connection": "db", "query": "SELECT endless"}));
    eventually("the query runs", || trino.lock().unwrap().queries.iter().any(|query| query.has_begun));
    rig.server.api.control(run, "stop");
    assert!(!rig.wait(run).log("it").contains("may still be running"));
    assert!(trino.lock().unwrap().queries[0].is_cancelled);

    let address = trino.lock().unwrap().address.clone();
    rig.connect("db", &format!("trino://etl:word-77aa@{address}"));
    rig.sql("db", "SELECT rows").failed("it", "Trino takes a password only over TLS");
}
