//! What an import is given.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use iruka_model::Name;
use iruka_model::validate::quoted;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Map;
use crate::Release;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = ImportRequest)]
pub struct Request {
    pub files: Vec<File>,
    /// Names by section, such as `datasources`, and then by number or by the name that the files have.
    #[schema(value_type = BTreeMap<String, BTreeMap<String, String>>)]
    pub map: Map,
    /// Each becomes a workspace, even if no file has a workflow of it.
    pub projects: Vec<Project>,
    /// The slots of the pools that have to be made. Default: 1.
    #[schema(value_type = BTreeMap<String, u32>)]
    pub pools: BTreeMap<Name, u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Options {
    /// For every workflow. Default: one for each project.
    #[param(value_type = Option<String>)]
    pub workspace: Option<Name>,
    /// For times that come without a zone.
    pub timezone: Option<String>,
    /// The release that wrote the files, such as `3.1.9`. Default: a guess from each file.
    pub release: Option<String>,
    /// Only say what would change.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ListedProject)]
pub struct Project {
    pub code: i64,
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = ImportFile)]
pub struct File {
    /// For the report. Less its folders and its ending, it names a workflow that has no name.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// In the place of `text`, for a file that is not UTF-8.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
}

impl File {
    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        let (text, base64) = match String::from_utf8(bytes) {
            Ok(text) => (Some(text), None),
            Err(other) => (None, Some(BASE64_STANDARD.encode(other.as_bytes()))),
        };
        Self { name: name.into(), text, base64 }
    }

    pub(super) fn into_bytes(self) -> Result<Vec<u8>, String> {
        match (self.text, self.base64) {
            (Some(text), None) => Ok(text.into_bytes()),
            (None, Some(code)) => {
                BASE64_STANDARD.decode(code).map_err(|why| format!("its `base64` is not that: {why}"))
            }
            _ => Err("it needs either `text` or `base64`".to_owned()),
        }
    }
}

/// From a version such as `3.1.9` or `2.0`. One that is newer than any known is taken as the newest.
pub fn release_named(version: &str) -> Result<Release, String> {
    let numbers =
        version.trim().trim_start_matches('v').split(['.', '-']).map_while(|part| part.parse().ok());
    Ok(match numbers.collect::<Vec<u32>>()[..] {
        [1, 2, ..] => Release::V1_2,
        [1, 3, ..] => Release::V1_3,
        [2, ..] => Release::V2_0,
        [3, 0 | 1, ..] => Release::V3_0,
        [3, 2, 0, ..] => Release::V3_2_0,
        [3, 2, ..] => Release::V3_2_1,
        [3, (3..), ..] | [(4..), ..] => Release::V3_3,
        _ => return Err(format!("{} is no release from 1.2 on; write one such as `3.1.9`", quoted(version))),
    })
}
