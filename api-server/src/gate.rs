//! The middleware that every operation but signing in passes: room for the call, and a credential.

use std::sync::Arc;

use axum::extract::{FromRequestParts, MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::http::{Extensions, HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::sync::Semaphore;

use crate::console;
use crate::error::{ApiError, Result};
use crate::service::{Caller, Service};

/// Calls that only wait for a run count too, so this is generous.
const CALLS_UNDER_WAY: usize = 16_384;
/// The request to sign in, which anyone can send.
pub const SIGN_IN_BYTES: usize = 64 * 1024;
/// Some senders of webhooks can only put a password in the URL. A browser repeats such a password by itself,
/// on any site's bidding, so no other call takes one.
const WEBHOOK: &str = "/api/v1/workspaces/{ws}/topics/{name}/events";

const NO_CREDENTIAL: ApiError =
    ApiError::Unauthenticated("the call needs the header `Authorization: Bearer TOKEN`");

#[derive(Clone)]
pub struct Gate {
    service: Arc<Service>,
    room: Arc<Semaphore>,
}

impl Gate {
    pub fn new(service: Arc<Service>) -> Self {
        Self { service, room: Arc::new(Semaphore::new(CALLS_UNDER_WAY)) }
    }

    pub async fn pass(&self, secret: Option<String>, request: Request, next: Next) -> Result<Response> {
        self.pass_as(self.service.authenticate(&secret.ok_or(NO_CREDENTIAL)?), request, next).await
    }

    async fn pass_by_cookie(&self, request: Request, next: Next) -> Result<Response> {
        let name = self.service.cookie_name().await?;
        let cookie = cookie(request.headers(), name).ok_or(NO_CREDENTIAL)?.to_owned();
        console::refuse_foreign_write(request.method(), request.headers())?;
        self.pass_as(self.service.authenticate_cookie(&cookie), request, next).await
    }

    async fn pass_as(
        &self,
        caller: impl Future<Output = Result<Caller>>,
        mut request: Request,
        next: Next,
    ) -> Result<Response> {
        let _room = self.room.try_acquire().map_err(|_| ApiError::Busy)?;
        request.extensions_mut().insert(caller.await?);
        Ok(next.run(request).await)
    }
}

pub async fn admit(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    let is_grpc = content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"));
    let is_webhook = is_webhook(&request);
    let passed = match credential(&request) {
        None if request.headers().contains_key(header::COOKIE)
            && request.uri().path().starts_with("/api/") =>
        {
            gate.pass_by_cookie(request, next).await
        }
        secret => gate.pass(secret, request, next).await,
    };
    match passed {
        Ok(response) => response,
        Err(refusal) if is_grpc => tonic::Status::from(refusal).into_http(),
        // Some senders show their password only once they are asked for one.
        Err(refusal @ ApiError::Unauthenticated(_)) if is_webhook => {
            ([(header::WWW_AUTHENTICATE, r#"Basic realm="iruka", Bearer"#)], refusal).into_response()
        }
        Err(refusal) => refusal.into_response(),
    }
}

fn is_webhook(request: &Request) -> bool {
    request.method() == Method::POST
        && request.extensions().get::<MatchedPath>().is_some_and(|path| path.as_str() == WEBHOOK)
}

fn credential(request: &Request) -> Option<String> {
    let (scheme, value) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(value.trim().to_owned());
    }
    let is_from_a_page = request.headers().contains_key(header::ORIGIN);
    if !is_webhook(request) || is_from_a_page || !scheme.eq_ignore_ascii_case("basic") {
        return None;
    }
    let login = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
    Some(login.split_once(':')?.1.to_owned())
}

pub fn cookie<'a>(headers: &'a HeaderMap, wanted: &str) -> Option<&'a str> {
    // As bytes, since another program on the host may have set a cookie that is not ASCII.
    let pairs =
        headers.get_all(header::COOKIE).into_iter().flat_map(|line| line.as_bytes().split(|&b| b == b';'));
    let mut cookies = pairs.filter_map(|pair| str::from_utf8(pair).ok()?.trim().split_once('='));
    cookies.find(|(name, _)| *name == wanted).map(|(_, value)| value)
}

/// Of a request that has passed the gate.
pub fn caller(extensions: &mut Extensions) -> Result<Caller> {
    extensions.remove().ok_or(NO_CREDENTIAL)
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        caller(&mut parts.extensions)
    }
}
