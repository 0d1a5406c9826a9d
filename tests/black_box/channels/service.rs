//! A web service on loopback that gives the replies it is told to, and keeps the requests.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use aws_lc_rs::hmac;
use axum::Router;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use tokio::net::TcpListener;

pub struct Seen {
    pub method: Method,
    pub path: String,
    pub query: HashMap<String, String>,
    pub headers: HeaderMap,
    pub body: String,
    pub json: Value,
}

#[derive(Default)]
struct Exchanges {
    replies: VecDeque<Response>,
    seen: VecDeque<Seen>,
}

/// With no reply left, it never answers.
pub struct Service {
    pub url: String,
    exchanges: Arc<Mutex<Exchanges>>,
}

impl Service {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let service =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), exchanges: Arc::default() };
        let exchanges = service.exchanges.clone();
        let answer = move |method: Method, uri: Uri, headers: HeaderMap, body: String| async move {
            let url = reqwest::Url::parse(&format!("http://service{uri}")).unwrap();
            let (path, query) = (uri.path().to_owned(), url.query_pairs().into_owned().collect());
            let json = serde_json::from_str(&body).unwrap_or_default();
            exchanges.lock().unwrap().seen.push_back(Seen { method, path, query, headers, body, json });
            let reply = exchanges.lock().unwrap().replies.pop_front();
            match reply {
                Some(reply) => reply,
                None => std::future::pending().await,
            }
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        service
    }

    pub fn reply(&self, status: u16, body: impl ToString) {
        self.reply_with(status, &[], body);
    }

    pub fn reply_with(&self, status: u16, headers: &[(&str, &str)], body: impl ToString) {
        let reply =
            (StatusCode::from_u16(status).unwrap(), AppendHeaders(headers.iter().copied()), body.to_string());
        self.exchanges.lock().unwrap().replies.push_back(reply.into_response());
    }

    /// The oldest request that has not been taken yet.
    pub fn take(&self) -> Seen {
        self.exchanges.lock().unwrap().seen.pop_front().expect("a request")
    }

    pub fn untaken(&self) -> usize {
        self.exchanges.lock().unwrap().seen.len()
    }
}

pub fn is_signature(signature: &str, key: &[u8], text: &str) -> bool {
    let key = hmac::Key::new(hmac::HMAC_SHA256, key);
    hmac::verify(&key, text.as_bytes(), &BASE64_STANDARD.decode(signature).unwrap()).is_ok()
}

/// How many seconds lie between now and these since 1970.
pub fn age(seconds: i64) -> i64 {
    (jiff::Timestamp::now().as_second() - seconds).abs()
}
