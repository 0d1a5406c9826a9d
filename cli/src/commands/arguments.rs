//! Arguments that several commands share.

use clap::Args;
use iruka_model::{Name, Values, validate};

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
pub struct Params {
    /// Set a parameter; repeat it for more
    #[arg(short, long = "param", value_name = "NAME=VALUE", value_parser = pair)]
    params: Vec<(String, String)>,
}

impl From<Params> for Values {
    fn from(given: Params) -> Self {
        given.params.into_iter().collect()
    }
}

#[derive(Args)]
pub struct StartArguments {
    #[command(flatten)]
    params: Params,
    /// The run's planned time, in the workflow's zone unless it has an offset [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Go through the graph, but give no task to a worker
    #[arg(long)]
    dry_run: bool,
    /// Run even a disabled workflow, and count for no dependency
    #[arg(long)]
    test: bool,
    /// Run only this task; repeat it for more
    #[arg(long, value_name = "TASK")]
    only: Vec<Name>,
    /// Run only this task and all after it; repeat it for more
    #[arg(long, value_name = "TASK")]
    from: Vec<Name>,
    /// Run only this task and all before it; repeat it for more
    #[arg(long, value_name = "TASK")]
    to: Vec<Name>,
}

impl From<StartArguments> for StartRequest {
    fn from(StartArguments { params, at, dry_run, test, only, from, to }: StartArguments) -> Self {
        Self { params: params.into(), at, dry_run, test, only, from, to }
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
