//! A call's parameters, from its query and its form alike. An empty one counts as left out.

use std::collections::HashMap;
use std::convert::Infallible;
use std::str::{FromStr, Utf8Error};

use axum::extract::{FromRequest, Request};
use axum::http::{Uri, header};
use bytes::Bytes;
use iruka_model::limits;
use serde::de::DeserializeOwned;

use super::names;
use super::reply::{Code, Failure};
use crate::error::{ApiError, Result};
use crate::rest::body::{Body, malformed};

const FORM: &str = "application/x-www-form-urlencoded";
/// Several times as many as any call takes.
const MOST: usize = 256;

/// Each is asked for by its name in 3.2, and found by its name in 3.3 too.
#[derive(Default)]
pub struct Parameters {
    texts: HashMap<String, String>,
    /// The part `file` of a multipart body, with its name.
    pub file: Option<(String, Bytes)>,
}

/// For a call whose body has another limit than most.
pub struct Within<const LIMIT: usize>(pub Parameters);

/// A parameter that Iruka cannot honour.
pub struct Unsupported {
    pub name: &'static str,
    /// The value that asks for nothing, and so is accepted.
    pub neutral: Option<&'static str>,
    pub advice: &'static str,
}

impl Parameters {
    /// For a call whose body is no form.
    pub fn of_query(uri: &Uri) -> Result<Self> {
        let mut parameters = Self::default();
        parameters.add_encoded(uri.query().unwrap_or_default().as_bytes()).map(|()| parameters)
    }

    async fn read<const LIMIT: usize>(request: Request) -> Result<Self> {
        let of_query = Self::of_query(request.uri());
        let content_type = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_form = content_type.is_some_and(|value| value.to_ascii_lowercase().starts_with(FORM));
        let boundary = content_type.and_then(|value| multer::parse_boundary(value).ok());
        let Body(body) = Body::<LIMIT>::from_request(request, &()).await?;
        let mut parameters = of_query?;
        match boundary {
            _ if is_form || body.is_empty() => parameters.add_encoded(&body)?,
            Some(boundary) => parameters.add_parts(body, boundary).await?,
            None => {
                let why = format!("parameters go in the query, or in a body of the type {FORM} or multipart");
                return Err(ApiError::invalid(why));
            }
        }
        for (name, value) in &parameters.texts {
            if let Some(newer) = names::newer(name)
                && parameters.texts.get(&newer).is_some_and(|other| other != value)
            {
                return Err(ApiError::invalid(format!("`{name}` and `{newer}` have different values")));
            }
        }
        Ok(parameters)
    }

    fn add_encoded(&mut self, encoded: &[u8]) -> Result<()> {
        // The parser would replace what it cannot read, and a run would start with another value.
        percent_encoding::percent_decode(encoded).decode_utf8().map_err(not_utf8)?;
        url::form_urlencoded::parse(encoded).try_for_each(|(name, value)| self.add(&name, &value))
    }

    async fn add_parts(&mut self, body: Bytes, boundary: String) -> Result<()> {
        let mut parts = multer::Multipart::new(futures::stream::iter([Ok::<_, Infallible>(body)]), boundary);
        while let Some(part) = parts.next_field().await.map_err(malformed)? {
            let [name, file] = [part.name(), part.file_name()].map(|name| name.unwrap_or("file").to_owned());
            let content = part.bytes().await.map_err(malformed)?;
            if name != "file" {
                self.add(&name, str::from_utf8(&content).map_err(not_utf8)?)?;
            } else if self.file.replace((file, content)).is_some() {
                return Err(ApiError::invalid("a call takes one `file`"));
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &str, value: &str) -> Result<()> {
        if value.is_empty() {
            return Ok(());
        }
        if self.texts.insert(name.to_owned(), value.to_owned()).is_some_and(|earlier| earlier != value) {
            return Err(ApiError::invalid(format!("`{name}` is given twice, with different values")));
        }
        if self.texts.len() > MOST {
            return Err(ApiError::invalid(format!("a call takes {MOST} parameters at most")));
        }
        Ok(())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts.get(name).or_else(|| self.texts.get(&names::newer(name)?)).map(String::as_str)
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.text(name).ok_or_else(|| missing(name))
    }

    /// JSON inside one parameter.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let unreadable = |error| ApiError::invalid(format!("`{name}` cannot be read: {error}"));
        self.text(name).map(|text| serde_json::from_str(text).map_err(unreadable)).transpose()
    }

    pub fn required_json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.json(name)?.ok_or_else(|| missing(name))
    }

    /// One of `words`.
    pub fn word(&self, name: &str, words: &[&'static str]) -> Result<Option<&'static str>> {
        let expected = format!("one of {}", words.join(", "));
        self.parsed(name, &expected, |text| words.iter().copied().find(|word| *word == text))
    }

    /// With commas between them. There are none if it is left out.
    pub fn numbers<T: FromStr>(&self, name: &str) -> Result<Vec<T>> {
        let parse = |text: &str| {
            let numbers = text.split(',').map(str::trim).filter(|number| !number.is_empty());
            numbers
                .take(limits::PAGE as usize + 1)
                .map(|number| number.parse().ok())
                .collect::<Option<Vec<T>>>()
        };
        let expected = format!("up to {} whole numbers with commas between them", limits::PAGE);
        let within = |text: &str| parse(text).filter(|numbers| numbers.len() <= limits::PAGE as usize);
        self.parsed(name, &expected, within).map(Option::unwrap_or_default)
    }

    pub fn required_numbers<T: FromStr>(&self, name: &str) -> Result<Vec<T>> {
        Some(self.numbers(name)?).filter(|numbers| !numbers.is_empty()).ok_or_else(|| missing(name))
    }

    /// `expected` says what `parse` takes.
    pub fn parsed<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let unreadable = || ApiError::invalid(format!("`{name}` must be {expected}"));
        self.text(name).map(|text| parse(text).ok_or_else(unreadable)).transpose()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        self.parsed(name, "a whole number within its range", |text| text.parse().ok())
    }

    pub fn required_number<T: FromStr>(&self, name: &str) -> Result<T> {
        self.number(name)?.ok_or_else(|| missing(name))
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

fn missing(name: &str) -> ApiError {
    ApiError::invalid(format!("`{name}` is missing"))
}

fn not_utf8(_: Utf8Error) -> ApiError {
    ApiError::invalid("the parameters are not in UTF-8")
}

impl<S: Sync, const LIMIT: usize> FromRequest<S> for Within<LIMIT> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> std::result::Result<Self, Failure> {
        let parameters = Parameters::read::<LIMIT>(request).await;
        parameters.map(Self).map_err(|error| Failure::new(Code::InvalidParameter, error))
    }
}

impl<S: Sync> FromRequest<S> for Parameters {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> std::result::Result<Self, Failure> {
        Ok(Within::<{ limits::REQUEST_BYTES }>::from_request(request, state).await?.0)
    }
}
