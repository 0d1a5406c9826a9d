//! What a whole workflow says of its parameters.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::locals;
use crate::Dag;
use crate::dag::Property;
use crate::text::{self, Piece};

#[derive(Default)]
pub struct Declared<'a> {
    pub(super) all_globals: &'a [Property],
    pub(super) globals: HashMap<&'a str, &'a Property>,
    /// The OUT parameters of all tasks.
    pub(super) outputs: HashMap<String, Property>,
    /// The tasks whose `${task.response}` is used.
    pub(super) read_responses: HashSet<String>,
    lists: BTreeSet<String>,
}

impl<'a> Declared<'a> {
    pub fn in_dag(dag: &'a Dag) -> Self {
        let all_globals = &dag.definition.global_params[..];
        let globals = all_globals.iter().map(|global| (global.prop.trim(), global)).collect();
        let mut declared = Self { all_globals, globals, ..Self::default() };
        let mut in_sql = HashSet::new();
        let has_http = dag.tasks.iter().any(|task| task.task_type.eq_ignore_ascii_case("HTTP"));
        for task in &dag.tasks {
            for local in locals::read(&task.task_params).unwrap_or_default() {
                if local.kind.as_deref() == Some("LIST") && !declared.globals.contains_key(&*local.prop) {
                    declared.lists.insert(local.prop.clone());
                }
                if locals::is_output(&local) {
                    declared.outputs.insert(local.prop.clone(), local);
                }
            }
            let is_sql = task.task_type.eq_ignore_ascii_case("SQL");
            for value in task.task_params.values().filter(|_| is_sql || has_http) {
                visit_names(value, &mut |name| {
                    in_sql.extend(is_sql.then_some(name));
                    declared.read_responses.extend(name.strip_suffix(".response").map(str::to_owned));
                });
            }
        }
        declared.lists.retain(|name| in_sql.contains(&**name));
        declared
    }

    /// The lists that SQL uses and that only tasks declare. The workflow has to give them their type.
    pub fn lists(&self) -> impl Iterator<Item = &str> {
        self.lists.iter().map(String::as_str)
    }
}

fn visit_names<'a>(value: &'a Value, visit: &mut dyn FnMut(&'a str)) {
    match value {
        Value::String(text) => {
            for piece in text::pieces(text, false) {
                if let Piece::Parameter(name) = piece {
                    visit(name);
                }
            }
        }
        Value::Array(items) => items.iter().for_each(|item| visit_names(item, visit)),
        Value::Object(fields) => fields.values().for_each(|field| visit_names(field, visit)),
        _ => {}
    }
}
