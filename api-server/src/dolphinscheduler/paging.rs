//! Pages that are counted from 1.

use iruka_model::limits;
use iruka_store::{Counted, Window};
use serde_json::{Value, json};

use super::parameters::Parameters;
use super::reply::{Code, Failure};
use crate::error::ApiError;

#[derive(Clone, Copy)]
pub struct Paging {
    number: i32,
    size: u32,
}

/// Whether `name` has the call's `searchVal` in it.
pub fn is_sought(parameters: &Parameters, name: &str) -> bool {
    parameters.text("searchVal").is_none_or(|part| name.contains(part))
}

impl Paging {
    pub fn of(parameters: &Parameters) -> Result<Self, Failure> {
        let (number, size) =
            (parameters.required_number("pageNo")?, parameters.required_number::<i32>("pageSize")?);
        match u32::try_from(size) {
            Ok(size @ 1..=limits::PAGE) if number > 0 => Ok(Self { number, size }),
            _ => {
                let why =
                    format!("`pageNo` counts from 1, and `pageSize` must be from 1 to {}", limits::PAGE);
                Err(Failure::new(Code::InvalidParameter, ApiError::invalid(why)))
            }
        }
    }

    pub fn window(self) -> Window {
        Window { offset: i64::from(self.number - 1) * i64::from(self.size), limit: self.size }
    }

    /// Of a list that is short enough to be read whole.
    pub fn page_of(self, all: impl IntoIterator<Item = Value>) -> Value {
        self.page(&self.cut(all.into_iter().collect()), Value::clone)
    }

    pub fn cut<T>(self, all: Vec<T>) -> Counted<T> {
        let total = all.len() as i64;
        Counted {
            items: all.into_iter().skip(self.window().offset as usize).take(self.size as usize).collect(),
            total,
        }
    }

    pub fn page<T>(self, found: &Counted<T>, show: impl Fn(&T) -> Value) -> Value {
        json!({
            "totalList": found.items.iter().map(show).collect::<Value>(),
            "total": found.total,
            "totalPage": found.total.unsigned_abs().div_ceil(self.size.into()).max(1),
            "pageSize": self.size,
            "currentPage": self.number,
            // In an answer, DolphinScheduler means the offset by this.
            "pageNo": self.window().offset,
        })
    }
}
