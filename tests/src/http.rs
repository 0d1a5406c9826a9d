use std::io::{BufRead, BufReader};
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::blocking::{Body, Client, RequestBuilder, Response};
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::DEADLINE;

static CLIENT: LazyLock<Client> = LazyLock::new(|| Client::builder().no_proxy().build().expect("a client"));

/// A request that is about to be sent.
#[must_use]
pub struct Call(RequestBuilder);

impl Call {
    /// With no credential.
    pub fn new(method: &str, url: &str) -> Self {
        Self(CLIENT.request(method.parse().expect(method), url).timeout(DEADLINE))
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    pub fn query(self, name: &str, value: &str) -> Self {
        Self(self.0.query(&[(name, value)]))
    }

    pub fn body(self, body: impl Into<Body>) -> Self {
        Self(self.0.body(body))
    }

    pub fn json(self, body: &Value) -> Self {
        Self(self.0.json(body))
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self(self.0.timeout(timeout))
    }

    /// For a server that may be gone.
    pub fn try_send(self) -> reqwest::Result<Reply> {
        Reply::read(self.0.send()?)
    }

    #[track_caller]
    pub fn send(self) -> Reply {
        self.try_send().expect("an answer")
    }

    /// The JSON of a successful answer.
    #[track_caller]
    pub fn ok<T: DeserializeOwned>(self) -> T {
        self.send().ok()
    }

    /// The JSON of a 201.
    #[track_caller]
    pub fn created<T: DeserializeOwned>(self) -> T {
        let reply = self.send();
        assert_eq!(reply.status, 201, "{reply:?}");
        serde_json::from_str(&reply.body).expect("JSON of the documented shape")
    }

    /// For a call whose answer does not matter, as long as it is a success.
    #[track_caller]
    pub fn succeeds(self) {
        let reply = self.send();
        assert!((200..300).contains(&reply.status), "{reply:?}");
    }

    /// The `detail` of a refusal. See [`Reply::problem`].
    #[track_caller]
    pub fn refused(self, status: u16) -> String {
        self.send().problem(status)["detail"].as_str().expect("it was checked").to_owned()
    }

    /// For a stream that has no end. Gives the status too.
    #[track_caller]
    pub fn first_line(self) -> (u16, String) {
        let response = self.0.send().expect("an answer");
        (
            response.status().as_u16(),
            BufReader::new(response).lines().next().expect("a line").expect("a line"),
        )
    }

    /// A successful answer, to be read as it comes.
    #[track_caller]
    pub fn stream(self) -> Response {
        self.0.send().and_then(Response::error_for_status).expect("a stream")
    }
}

#[derive(Debug)]
pub struct Reply {
    pub url: String,
    pub status: u16,
    pub body: String,
    headers: HeaderMap,
}

impl Reply {
    fn read(response: Response) -> reqwest::Result<Self> {
        let (url, status) = (response.url().to_string(), response.status().as_u16());
        Ok(Self { url, status, headers: response.headers().clone(), body: response.text()? })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body of a successful answer.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.status, 200, "{self:?}");
        self.body
    }

    #[track_caller]
    pub fn ok<T: DeserializeOwned>(self) -> T {
        serde_json::from_str(&self.text()).expect("JSON of the documented shape")
    }

    /// Checks that this is a problem document with that status, as RFC 9457 lays out.
    #[track_caller]
    pub fn problem(&self, status: u16) -> Value {
        assert_eq!(
            (self.status, self.header("content-type")),
            (status, Some("application/problem+json")),
            "{self:?}"
        );
        let problem: Value = serde_json::from_str(&self.body).expect("JSON");
        let has_text = |member: &str| problem[member].as_str().is_some_and(|text| !text.is_empty());
        assert!(
            problem["status"] == status && ["type", "title", "detail"].into_iter().all(has_text),
            "{self:?}"
        );
        problem
    }
}
