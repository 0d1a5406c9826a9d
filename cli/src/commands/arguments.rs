//! Arguments that several commands share.

use clap::Args;
use iruka_model::{Name, validate};

use crate::client::StartRequest;

/// Checked here because a name such as `..` would change the path of the call that it goes into.
pub fn name(text: &str) -> Result<Name, String> {
    validate::check_name("given", text).map(|()| text.into())
}

/// `NAME=VALUE`, where the value may be empty or hold `=`.
pub fn pair(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.map(|(name, value)| (name.into(), value.into())).ok_or_else(|| "write it as NAME=VALUE".into())
}

#[derive(Args)]
pub struct StartArguments {
    /// Set a parameter; repeat it for more
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = pair)]
    params: Vec<(String, String)>,
    /// The run's planned time, in the workflow's zone unless it has an offset [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
}

impl From<StartArguments> for StartRequest {
    fn from(arguments: StartArguments) -> Self {
        Self { params: arguments.params.into_iter().collect(), at: arguments.at }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pair_splits_at_its_first_equals_sign() {
        assert_eq!(pair("query=a=b").unwrap(), ("query".into(), "a=b".into()));
        assert_eq!(pair("empty=").unwrap(), ("empty".into(), String::new()));
        assert!(pair("bare").is_err() && pair("=value").is_err());
    }

    #[test]
    fn a_name_cannot_change_a_path() {
        assert!(["", ".", ".."].into_iter().all(|text| name(text).is_err()));
        assert_eq!(&*name("每日 订单").unwrap(), "每日 订单");
    }
}
