//! DataArts' jobs, as far as Huawei documents their JSON. Whatever else they hold is reported.

mod fields;
mod job;
mod node;
mod schedule;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Translated;

const BYTES_SNIFFED: usize = 64 * 1024;
/// The key that [`bundle`] writes first.
const SCRIPTS: &str = "dataartsScripts";

/// The text of each script, by name.
type Scripts = BTreeMap<String, String>;

/// Looks only at how the file begins.
pub fn recognizes(bytes: &[u8]) -> bool {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(BYTES_SNIFFED)]);
    let has = |key: &str| {
        let key = format!("\"{key}\"");
        head.match_indices(&key).any(|(at, _)| head[at + key.len()..].trim_start().starts_with(':'))
    };
    let is_a_job = has("nodes") && ["preNodeName", "processType", "jobType", "location"].into_iter().any(has);
    has(SCRIPTS) || is_a_job && !has("taskParams") && !has("tasks")
}

/// One job, a list of them, or what [`bundle`] has made. `name` is for a job that has none.
pub fn read(bytes: &[u8], name: &str, timezone: Option<&str>) -> Result<Vec<Translated>, String> {
    let mut file = parse(bytes)?;
    let scripts: Scripts = match file.get_mut(SCRIPTS) {
        Some(scripts) => serde_json::from_value(scripts.take()).map_err(|error| error.to_string())?,
        None => Scripts::new(),
    };
    let jobs = match file.get_mut("jobs").map(Value::take).unwrap_or(file) {
        Value::Array(jobs) => jobs,
        job => vec![job],
    };
    jobs.into_iter().map(|job| job::translate(job, name, &scripts, timezone)).collect()
}

/// Whether [`bundle`] has a use for this file of an export.
pub fn is_job_or_script(path: &str) -> bool {
    let is_hidden = path.rsplit(['/', '\\']).next().is_some_and(|name| name.starts_with('.'));
    !is_hidden && (path.ends_with(".job") || path.ends_with(".script"))
}

/// Joins an export's files, each with its path, into one for [`read`]. `None` if no job is among them.
pub fn bundle(files: &BTreeMap<String, Vec<u8>>) -> Result<Option<Vec<u8>>, String> {
    let (mut jobs, mut scripts) = (Vec::new(), Scripts::new());
    for (path, bytes) in files {
        let Some(stem) = path.strip_suffix(".script") else {
            jobs.push(parse(bytes).map_err(|why| format!("{path}: {why}"))?);
            continue;
        };
        let described = parse(bytes).unwrap_or_default();
        let content = match described["content"].as_str() {
            Some(content) => content,
            None if described.is_object() => return Err(format!("{path} has no `content`")),
            None => text(bytes).map_err(|why| format!("{path}: {why}"))?,
        };
        let name = described["name"].as_str().or(stem.rsplit(['/', '\\']).next()).unwrap_or(stem);
        if scripts.insert(name.to_owned(), content.to_owned()).is_some_and(|other| other != content) {
            return Err(format!("two different scripts are named `{name}`"));
        }
    }
    Ok((!jobs.is_empty()).then(|| json!({ SCRIPTS: scripts, "jobs": jobs }).to_string().into_bytes()))
}

fn text(bytes: &[u8]) -> Result<&str, String> {
    let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}'))
}

fn parse(bytes: &[u8]) -> Result<Value, String> {
    serde_json::from_str(text(bytes)?).map_err(|error| format!("it is not JSON: {error}"))
}
