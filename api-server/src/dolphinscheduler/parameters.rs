//! A call's parameters, from its query and its form alike. An empty one counts as left out.

use std::collections::HashMap;
use std::str::FromStr;

use axum::extract::{FromRequest, Request};
use axum::http::header;
use iruka_model::limits;

use super::reply::{Code, Failure};
use crate::error::{ApiError, Result};
use crate::rest::body::Body;

const FORM: &str = "application/x-www-form-urlencoded";
/// Several times as many as any call takes.
const MOST: usize = 256;

pub struct Parameters(HashMap<String, String>);

/// A parameter that Iruka cannot honour.
pub struct Unsupported {
    pub name: &'static str,
    /// The value that asks for nothing, and so is accepted.
    pub neutral: Option<&'static str>,
    pub advice: &'static str,
}

impl Parameters {
    async fn read(request: Request) -> Result<Self> {
        let query = request.uri().query().unwrap_or_default().to_owned();
        let content_type = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_form = content_type.is_some_and(|value| value.to_ascii_lowercase().starts_with(FORM));
        let Body(body) = Body::<{ limits::REQUEST_BYTES }>::from_request(request, &()).await?;
        if !is_form && !body.is_empty() {
            return Err(ApiError::invalid(format!(
                "parameters go in the query, or in a body of the type {FORM}"
            )));
        }
        let mut parameters = Self(HashMap::new());
        parameters.add(query.as_bytes())?;
        parameters.add(&body)?;
        Ok(parameters)
    }

    fn add(&mut self, encoded: &[u8]) -> Result<()> {
        // The parser would replace what it cannot read, and a run would start with another value.
        if percent_encoding::percent_decode(encoded).decode_utf8().is_err() {
            return Err(ApiError::invalid("the parameters are not in UTF-8"));
        }
        for (name, value) in url::form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty()) {
            if self.0.insert(name.to_string(), value.to_string()).is_some_and(|earlier| earlier != value) {
                return Err(ApiError::invalid(format!("`{name}` is given twice, with different values")));
            }
            if self.0.len() > MOST {
                return Err(ApiError::invalid(format!("a call takes {MOST} parameters at most")));
            }
        }
        Ok(())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// `expected` says what `parse` takes.
    pub fn parsed<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let malformed = || ApiError::invalid(format!("`{name}` must be {expected}"));
        self.text(name).map(|text| parse(text).ok_or_else(malformed)).transpose()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, "a whole number within its range", |text| text.parse().ok())
    }

    pub fn required_number<T: FromStr>(&self, name: &str) -> Result<T> {
        self.number(name)?.ok_or_else(|| ApiError::invalid(format!("`{name}` is missing")))
    }

    pub fn refuse(&self, unsupported: &[Unsupported]) -> Result<()> {
        for Unsupported { name, neutral, advice } in unsupported {
            if self.text(name).is_some_and(|value| Some(value) != *neutral) {
                let rule =
                    neutral.map_or("is not supported".to_owned(), |value| format!("can only be {value}"));
                return Err(ApiError::invalid(format!("`{name}` {rule}; {advice}")));
            }
        }
        Ok(())
    }
}

impl<S: Sync> FromRequest<S> for Parameters {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> std::result::Result<Self, Failure> {
        Self::read(request).await.map_err(|error| Failure::new(Code::InvalidParameter, error))
    }
}
