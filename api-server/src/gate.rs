//! The middleware that every operation of every front passes: a credential, and room for the call.

use std::sync::Arc;
use std::task::{Context, Poll};

use axum::extract::Request;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use futures::future::BoxFuture;
use iruka_runtime::secret::Secret;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tower::{Layer, Service};

use crate::error::{ApiError, Result};

/// Calls that only wait for a run count too, so this is generous.
const CALLS_UNDER_WAY: usize = 16_384;

#[derive(Clone)]
pub struct Gate {
    admin_token: Arc<Secret>,
    room: Arc<Semaphore>,
}

impl Gate {
    pub fn new(admin_token: Secret) -> Self {
        Self { admin_token: Arc::new(admin_token), room: Arc::new(Semaphore::new(CALLS_UNDER_WAY)) }
    }

    fn admit(&self, headers: &HeaderMap) -> Result<OwnedSemaphorePermit> {
        let credential = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = credential.and_then(|text| text.split_once(' '));
        let Some((_, token)) = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
            return Err(ApiError::Unauthenticated("the call needs the header `Authorization: Bearer TOKEN`"));
        };
        if !self.admin_token.matches(token.trim()) {
            return Err(ApiError::Unauthenticated("the token is not valid"));
        }
        Arc::clone(&self.room).try_acquire_owned().map_err(|_| ApiError::Busy)
    }
}

impl<S> Layer<S> for Gate {
    type Service = Gated<S>;

    fn layer(&self, inner: S) -> Gated<S> {
        Gated { gate: self.clone(), inner }
    }
}

#[derive(Clone)]
pub struct Gated<S> {
    gate: Gate,
    inner: S,
}

impl<S> Service<Request> for Gated<S>
where
    S: Service<Request, Response = Response, Future: Send + 'static, Error: Send + 'static>,
{
    type Response = Response;
    type Error = S::Error;
    type Future = BoxFuture<'static, std::result::Result<Response, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<std::result::Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request) -> Self::Future {
        let refusal = match self.gate.admit(request.headers()) {
            Ok(room) => return self.inner.call(request).inspect(move |_| drop(room)).boxed(),
            Err(refusal) => refusal,
        };
        let content_type = request.headers().get(header::CONTENT_TYPE);
        let is_grpc = content_type.is_some_and(|value| value.as_bytes().starts_with(b"application/grpc"));
        let response =
            if is_grpc { tonic::Status::from(refusal).into_http() } else { refusal.into_response() };
        std::future::ready(Ok(response)).boxed()
    }
}
