use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use iruka_model::access::{Identity, PasswordChange, SignIn, Token};

use super::Api;
use super::body::SecretBody;
use crate::error::Result;
use crate::gate::SIGN_IN_BYTES;
use crate::service::Caller;

/// Sign in
///
/// After five wrong passwords for a user name, one more try is allowed every 15 seconds.
#[utoipa::path(
    post, path = "/api/v1/sessions", request_body = SignIn, security(()),
    responses((status = OK, description = "A session of seven days, with its secret.", body = Token))
)]
pub async fn create_session(
    State(service): Api,
    SecretBody(sign_in): SecretBody<SignIn, SIGN_IN_BYTES>,
) -> Result<Json<Token>> {
    service.sign_in(sign_in).await.map(Json)
}

/// Sign out
#[utoipa::path(
    delete, path = "/api/v1/sessions/current",
    responses((status = NO_CONTENT, description = "The session has ended."))
)]
pub async fn delete_session(State(service): Api, caller: Caller) -> Result<StatusCode> {
    service.sign_out(&caller).await.map(|()| StatusCode::NO_CONTENT)
}

/// Show who the caller is, and what the credential in use may do
#[utoipa::path(get, path = "/api/v1/me", responses((status = OK, description = "The caller.", body = Identity)))]
pub async fn get_identity(caller: Caller) -> Json<Identity> {
    Json(caller.identity())
}

/// Change the caller's password
///
/// All of the user's sessions end, this one too. Tokens stay.
#[utoipa::path(
    post, path = "/api/v1/me/password", request_body = PasswordChange,
    responses((status = NO_CONTENT, description = "It is changed."))
)]
pub async fn change_password(
    State(service): Api,
    caller: Caller,
    SecretBody(change): SecretBody<PasswordChange>,
) -> Result<StatusCode> {
    service.change_password(&caller, change).await.map(|()| StatusCode::NO_CONTENT)
}
