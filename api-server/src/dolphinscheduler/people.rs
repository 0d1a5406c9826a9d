//! `login`, `users` and `access-tokens`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use axum::routing::{delete, get, post};
use iruka_dolphin::Numbered;
use iruka_model::Name;
use iruka_model::access::{NewToken, SignIn, Token, User};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::admission::{self, SESSION};
use super::names::Routes;
use super::paging::{Paging, is_sought};
use super::parameters::{Parameters, Unsupported, Within};
use super::project::{Id, read_time_in};
use super::reply::{Code, Created, Failure, Reply, Success, coded, created, or_code};
use super::visitor::{Visitor, drawn_id, show_utc};
use crate::error::ApiError;
use crate::gate::SIGN_IN_BYTES;
use crate::service::{Service, every_page};

const COOKIE_RULES: &str = "Path=/dolphinscheduler; HttpOnly; SameSite=Strict";

pub fn routes() -> Routes {
    Routes::default()
        .route("/signOut", post(sign_out))
        .route("/users/get-user-info", get(own_user))
        .route("/users/list", get(list_users))
        .route("/users/list-all", get(list_users))
        .route("/users/list-paging", get(page_users))
        .route("/access-tokens", get(page_tokens).post(create_token))
        .route("/access-tokens/user/{id}", get(tokens_of_user))
        .route("/access-tokens/{id}", delete(delete_token))
}

pub async fn sign_in(
    State(service): State<Arc<Service>>,
    headers: HeaderMap,
    Within(parameters): Within<SIGN_IN_BYTES>,
) -> Result<impl IntoResponse, Failure> {
    coded(Code::SigningInFailed, async {
        admission::refuse_other_pages(&headers)?;
        let (user, password) =
            (parameters.required("userName")?.into(), parameters.required("userPassword")?.into());
        let session = service.sign_in(SignIn { user, password }).await.map_err(|error| match error {
            ApiError::Unauthenticated(why) => Failure::because(Code::WrongPassword, why),
            other => other.into(),
        })?;
        let secret = session.token.unwrap_or_default().0;
        let is_https = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let cookie = format!("{SESSION}={secret}; {COOKIE_RULES}{}", if is_https { "; Secure" } else { "" });
        Ok((
            [(header::SET_COOKIE, cookie)],
            Success(json!({SESSION: secret, "securityConfigType": "PASSWORD"})),
        ))
    })
    .await
}

async fn sign_out(Visitor { service, caller }: Visitor) -> Result<impl IntoResponse, Failure> {
    let ended =
        or_code(Code::SigningOutFailed, async { Ok(service.sign_out(&caller).await.map(|()| Value::Null)?) });
    Ok(([(header::SET_COOKIE, format!("{SESSION}=; Max-Age=0; {COOKIE_RULES}"))], ended.await?))
}

fn user(name: &str, admin: bool, disabled: bool) -> Value {
    json!({
        "id": drawn_id(Numbered::User, name),
        "userName": name,
        "userType": if admin { "ADMIN_USER" } else { "GENERAL_USER" },
        "state": u8::from(!disabled),
        "tenantId": -1,
        "tenantCode": "default",
        "timeZone": null,
    })
}

async fn own_user(visitor: Visitor) -> Success {
    let identity = visitor.caller.identity();
    Success(user(&identity.user, identity.admin, false))
}

async fn users(Visitor { service, caller }: &Visitor) -> Result<Vec<User>, ApiError> {
    every_page(|page| async move { service.users(caller, &page).await }).await
}

async fn sought_users(visitor: &Visitor, parameters: &Parameters) -> Result<Vec<Value>, ApiError> {
    let found = users(visitor).await?.into_iter().filter(|found| is_sought(parameters, &found.name));
    Ok(found.map(|found| user(&found.name, found.admin, found.disabled)).collect())
}

async fn list_users(visitor: Visitor, parameters: Parameters) -> Reply {
    Ok(Success(sought_users(&visitor, &parameters).await?.into()))
}

async fn page_users(visitor: Visitor, parameters: Parameters) -> Reply {
    Ok(Success(Paging::of(&parameters)?.page_of(sought_users(&visitor, &parameters).await?)))
}

/// Only a system administrator learns of another user.
async fn user_with_id(visitor: &Visitor, id: i64) -> Result<Name, Failure> {
    let (own, has_id) = (visitor.caller.identity().user, |name: &Name| drawn_id(Numbered::User, name) == id);
    if has_id(&own) {
        return Ok(own);
    }
    let names: Vec<_> = users(visitor).await?.into_iter().map(|user| user.name).filter(has_id).collect();
    let [name] = names
        .try_into()
        .map_err(|_| Failure::because(Code::NoUser, format!("no one user has the id {id}")))?;
    Ok(name)
}

fn token(token: &Token) -> Value {
    json!({
        "id": token.id,
        "userId": drawn_id(Numbered::User, &token.user),
        "userName": token.user,
        "token": token.token.as_ref().map_or("******", |secret| &secret.0),
        "expireTime": token.expires_at.map(show_utc),
        "createTime": show_utc(token.created_at),
        "updateTime": show_utc(token.created_at),
    })
}

async fn tokens(Visitor { service, caller }: &Visitor, user: &str) -> Result<Vec<Token>, ApiError> {
    let all = every_page(|page| async move { service.tokens(caller, Some(user), &page).await }).await?;
    Ok(all.into_iter().filter(|token| !token.session).collect())
}

/// A system administrator gets everybody's.
async fn page_tokens(visitor: Visitor, parameters: Parameters) -> Reply {
    or_code(Code::ListingTokensFailed, async {
        let (paging, identity) = (Paging::of(&parameters)?, visitor.caller.identity());
        let mut owners = vec![identity.user];
        if identity.admin {
            owners = users(&visitor).await?.into_iter().map(|user| user.name).collect();
        }
        owners.retain(|owner| is_sought(&parameters, owner));
        let mut all = Vec::new();
        for owner in owners {
            all.extend(tokens(&visitor, &owner).await?);
        }
        Ok(paging.page(&paging.cut(all), token))
    })
    .await
}

async fn tokens_of_user(visitor: Visitor, Id(id): Id<i64>) -> Reply {
    let all =
        async { Ok(tokens(&visitor, &user_with_id(&visitor, id).await?).await?.iter().map(token).collect()) };
    or_code(Code::ListingTokensFailed, all).await
}

async fn create_token(visitor: Visitor, parameters: Parameters) -> Created {
    let made = or_code(Code::CreatingTokenFailed, async {
        parameters.refuse(&[Unsupported {
            name: "token",
            neutral: None,
            advice: "leave it out, and read the new one in the answer",
        }])?;
        let user = Some(user_with_id(&visitor, parameters.required_number("userId")?).await?);
        parameters.required("expireTime")?;
        let until = parameters.parsed("expireTime", "a time such as 2030-01-15 02:00:00", |text| {
            read_time_in(&TimeZone::UTC, text)
        })?;
        let new = NewToken { name: "dolphinscheduler".into(), user, ..NewToken::default() };
        Ok(token(&visitor.service.create_token_until(&visitor.caller, new, until).await?))
    });
    created(made.await)
}

async fn delete_token(Visitor { service, caller }: Visitor, Id(id): Id<i64>) -> Reply {
    let deleted = async {
        service
            .delete_token(&caller, id)
            .await
            .map(|()| true.into())
            .map_err(Failure::if_missing(Code::NoToken))
    };
    or_code(Code::DeletingTokenFailed, deleted).await
}
