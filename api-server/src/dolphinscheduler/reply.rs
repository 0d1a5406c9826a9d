//! The envelope around every answer. A failure is HTTP 200 with a code of its own, but for a bad credential.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use iruka_model::command::Refusal;
use serde_json::{Value, json};

use crate::error::ApiError;

pub type Reply = Result<Success, Failure>;

/// By DolphinScheduler's numbers.
#[derive(Clone, Copy)]
pub enum Code {
    Success = 0,
    Internal = 10000,
    InvalidParameter = 10001,
    NoProject = 10018,
    ListingInstancesFailed = 10113,
    ListingDefinitionsFailed = 10122,
    NotPermitted = 30001,
    NoInstance = 50001,
    NoDefinition = 50003,
    DefinitionOffline = 50004,
    StartFailed = 50014,
}

fn envelope(code: Code, message: &str, data: Value) -> Response {
    let success = matches!(code, Code::Success);
    Json(json!({"code": code as u32, "msg": message, "data": data, "success": success, "failed": !success}))
        .into_response()
}

pub struct Success(pub Value);

impl IntoResponse for Success {
    fn into_response(self) -> Response {
        envelope(Code::Success, "success", self.0)
    }
}

pub struct Failure {
    error: ApiError,
    code: Option<Code>,
}

impl Failure {
    pub fn new(code: Code, error: ApiError) -> Self {
        Self { error, code: Some(code) }
    }

    /// Gives `code` to an error which says that something does not exist.
    pub fn if_missing(code: Code) -> impl Fn(ApiError) -> Self {
        move |error| match error {
            ApiError::Refused(Refusal::NotFound(_)) => Self::new(code, error),
            _ => error.into(),
        }
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        let code = matches!(error, ApiError::Refused(Refusal::Forbidden(_))).then_some(Code::NotPermitted);
        Self { error, code }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        match self.error {
            ApiError::Unauthenticated(_) => StatusCode::UNAUTHORIZED.into_response(),
            error => envelope(self.code.unwrap_or(Code::Internal), &error.to_string(), Value::Null),
        }
    }
}

/// Each call has one code for whatever fails without a code of its own.
pub async fn or_code(code: Code, call: impl Future<Output = Result<Value, Failure>>) -> Reply {
    call.await.map(Success).map_err(|failure| Failure { code: failure.code.or(Some(code)), ..failure })
}
