//! A DolphinScheduler on loopback, written from its controllers: small pages, errors inside HTTP 200, and outages.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub const TOKEN: &str = "a-token-of-dolphinscheduler";
const LARGEST_PAGE: usize = 2;

#[derive(Clone)]
pub enum Route {
    Data(Value),
    Paged(Vec<Value>),
    File(&'static str),
    Error(i64),
}

#[derive(Default)]
struct State {
    /// By path, or by path and one pair of its query.
    routes: BTreeMap<String, Route>,
    tried: HashSet<String>,
}

pub struct StandIn {
    pub url: String,
    state: Arc<Mutex<State>>,
    _runtime: Runtime,
}

impl StandIn {
    pub fn start() -> Self {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, state) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<State>>::default());
        let shared = state.clone();
        let answer = move |method: Method, uri: Uri, headers: HeaderMap| async move {
            assert!(method == Method::GET && !uri.path().contains("/versions/"), "{method} {uri} writes");
            match headers.get("token") {
                Some(token) if token == TOKEN => shared.lock().unwrap().answer(&uri),
                _ => StatusCode::UNAUTHORIZED.into_response(),
            }
        };
        runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        Self { url, state, _runtime: runtime }
    }

    pub fn serve(&self, path: &str, route: Route) {
        self.state.lock().unwrap().routes.insert(format!("/dolphinscheduler/{path}"), route);
    }

    pub fn data(&self, path: &str, data: Value) {
        self.serve(path, Route::Data(data));
    }

    pub fn paged(&self, path: &str, rows: Value) {
        self.serve(path, Route::Paged(rows.as_array().unwrap().clone()));
    }
}

impl State {
    fn answer(&mut self, uri: &Uri) -> Response {
        let url = reqwest::Url::parse(&format!("http://stand-in{uri}")).unwrap();
        let query = BTreeMap::from_iter(url.query_pairs().into_owned());
        let keys = query.iter().map(|(name, value)| format!("{}?{name}={value}", uri.path()));
        let Some(route) = keys.chain([uri.path().to_owned()]).find_map(|key| self.routes.get(&key)) else {
            return StatusCode::NOT_FOUND.into_response();
        };
        let envelope = |code: i64, data: Value| {
            axum::Json(
                json!({"code": code, "msg": if code == 0 { "success" } else { "refused" }, "data": data}),
            )
        };
        let is_first_try = self.tried.insert(uri.to_string());
        match route {
            Route::File(_) if is_first_try => envelope(20007, Value::Null).into_response(),
            Route::Paged(_) if is_first_try => StatusCode::BAD_GATEWAY.into_response(),
            Route::File(text) => ([("content-disposition", "attachment")], *text).into_response(),
            Route::Data(data) => envelope(0, data.clone()).into_response(),
            Route::Error(code) => envelope(*code, Value::Null).into_response(),
            Route::Paged(rows) => {
                let [number, size] = ["pageNo", "pageSize"].map(|key| query[key].parse::<usize>().unwrap());
                let page = rows.chunks(size.min(LARGEST_PAGE)).nth(number - 1).unwrap_or_default();
                envelope(0, json!({"totalList": page, "total": rows.len(), "currentPage": number}))
                    .into_response()
            }
        }
    }
}
