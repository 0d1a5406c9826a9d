//! The files of a workspace, from the command line to a task's working folder.

mod catalogue;
mod picking_up;
pub mod slow_bucket;
mod storage;
mod tasks;

use iruka_tests::Api;
use serde_json::Value;

fn url(path: &str) -> String {
    let path = percent_encoding::utf8_percent_encode(path, percent_encoding::NON_ALPHANUMERIC);
    format!("/workspaces/default/resources/{path}")
}

#[track_caller]
pub fn put(api: &Api, path: &str, content: impl Into<Vec<u8>>) -> Value {
    api.put(url(path)).body(content.into()).ok()
}

/// Each as its path and its version.
fn listed(api: &Api, workspace: &str) -> Vec<String> {
    let outline = |resource: Value| format!("{} {}", crate::text(&resource["path"]), resource["version"]);
    api.list(&format!("/workspaces/{workspace}/resources")).into_iter().map(outline).collect()
}

/// Bytes in which a chunk that is lost, repeated or moved would show.
pub fn noise(length: usize) -> Vec<u8> {
    let mut noise = Vec::from_iter(0..251).repeat(length / 251 + 1);
    noise.truncate(length);
    noise
}
