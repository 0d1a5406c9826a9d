//! The middleware that every operation but signing in passes: room for the call, and a credential.

use std::sync::Arc;

use axum::extract::{FromRequestParts, MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::http::{Extensions, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::sync::Semaphore;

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

    pub async fn pass(&self, secret: Option<String>, mut request: Request, next: Next) -> Result<Response> {
        let secret = secret.ok_or(NO_CREDENTIAL)?;
        let _room = self.room.try_acquire().map_err(|_| ApiError::Busy)?;
        request.extensions_mut().insert(self.service.authenticate(&secret).await?);
        Ok(next.run(request).await)
    }
}

pub async fn admit(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let content_type = request.headers().get(header::CONTENT_TYPE);
    let is_grpc = content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"));
    let is_webhook = is_webhook(&request);
    match gate.pass(credential(&request), request, next).await {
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
    if !is_webhook(request) || !scheme.eq_ignore_ascii_case("basic") {
        return None;
    }
    let login = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
    Some(login.split_once(':')?.1.to_owned())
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
