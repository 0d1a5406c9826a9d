//! Where a call's credential is: in a header, or in the session cookie.
//!
//! A browser sends a cookie on any page's bidding, so one counts only where no other page can be behind the call.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::reply::Failure;
use crate::error::{ApiError, Result};
use crate::gate::{self, Gate};

pub const SESSION: &str = "sessionId";

pub async fn admit(State(gate): State<Gate>, request: Request, next: Next) -> Response {
    let passed = async { gate.pass(credential(request.headers())?, request, next).await };
    passed.await.map_err(Failure::from).into_response()
}

fn credential(headers: &HeaderMap) -> Result<Option<String>> {
    if let Some(secret) = in_header(headers) {
        return Ok(Some(secret.to_owned()));
    }
    let Some(secret) = gate::cookie(headers, SESSION) else { return Ok(None) };
    refuse_other_pages(headers).map(|()| Some(secret.to_owned()))
}

fn in_header(headers: &HeaderMap) -> Option<&str> {
    ["token", SESSION].into_iter().find_map(|name| headers.get(name)?.to_str().ok())
}

/// Iruka serves no page that makes these calls, and a browser names the origin of all but a plain GET.
pub fn refuse_other_pages(headers: &HeaderMap) -> Result<()> {
    let site = headers.get("sec-fetch-site");
    if headers.contains_key(header::ORIGIN) || site.is_some_and(|site| site != "none") {
        return Err(ApiError::forbidden("a web page cannot use the session cookie; send the header `token`"));
    }
    Ok(())
}

/// For a GET that writes. Over plain HTTP, nothing tells a script's from that of an image on a page next door.
pub fn refuse_cookie(headers: &HeaderMap) -> Result<()> {
    let why = || {
        ApiError::forbidden("this GET writes, so it needs the header `token` or `sessionId`, not a cookie")
    };
    in_header(headers).map(drop).ok_or_else(why)
}
