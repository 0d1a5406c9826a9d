use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use iruka_model::access::{NewToken, Token};
use iruka_model::workspace::Page;
use serde::Deserialize;
use utoipa::IntoParams;

use super::Api;
use super::body::JsonBody;
use crate::error::Result;
use crate::service::{Caller, PageQuery, given};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct OwnerQuery {
    /// Default: the caller. Only a system administrator may name another.
    user: Option<String>,
}

/// List a user's tokens and sessions
#[utoipa::path(
    get, path = "/api/v1/tokens", params(OwnerQuery, PageQuery),
    responses((status = OK, description = "Oldest first, without their secrets.", body = Page<Token>))
)]
pub async fn list_tokens(
    State(service): Api,
    caller: Caller,
    Query(owner): Query<OwnerQuery>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<Token>>> {
    service.tokens(&caller, given(&owner.user), &page).await.map(Json)
}

/// Make a token
///
/// A token can make none with fewer limits or a longer life than its own.
#[utoipa::path(
    post, path = "/api/v1/tokens", request_body = NewToken,
    responses((status = CREATED, description = "The token, with its secret, this once.", body = Token))
)]
pub async fn create_token(
    State(service): Api,
    caller: Caller,
    JsonBody(new): JsonBody<NewToken>,
) -> Result<(StatusCode, Json<Token>)> {
    Ok((StatusCode::CREATED, Json(service.create_token(&caller, new).await?)))
}

/// Revoke a token or a session
#[utoipa::path(
    delete, path = "/api/v1/tokens/{id}",
    responses((status = NO_CONTENT, description = "It is gone."))
)]
pub async fn delete_token(State(service): Api, caller: Caller, Path(id): Path<i64>) -> Result<StatusCode> {
    service.delete_token(&caller, id).await.map(|()| StatusCode::NO_CONTENT)
}
