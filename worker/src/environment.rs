//! The variables that a task's process sees.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use iruka_model::Values;
use iruka_model::attempt::Assignment;

use crate::credentials::AllowedSecrets;

/// Linux refuses to start a program with a longer `name=value`.
const VARIABLE_BYTES: usize = 128 * 1024 - 1;

/// The worker's own variables, without Iruka's settings and without those that are secrets.
pub struct Environment(BTreeMap<OsString, OsString>);

pub fn is_setting(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b"IRUKA_")
}

impl Environment {
    pub fn of_this_process(secrets: &AllowedSecrets) -> Self {
        Self(
            std::env::vars_os()
                .filter(|(name, _)| !is_setting(name) && !secrets.has_variable(name))
                .collect(),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(OsString::as_os_str)
    }

    /// What one attempt has on top of these. `of_user` takes the place of the worker's own `HOME` and the like.
    pub fn additions(&self, assignment: &Assignment, of_user: &Values) -> Result<Values, String> {
        let lookup = |name: &str| {
            assignment
                .values
                .get(name)
                .or(of_user.get(name))
                .map(String::as_str)
                .or_else(|| self.get(name)?.to_str())
        };
        let mut variables = of_user.clone();
        for (name, template) in &assignment.env {
            let room = VARIABLE_BYTES.saturating_sub(name.len() + 1);
            let value = iruka_expr::render_text(template, &lookup, room)
                .map_err(|error| format!("cannot set the variable `{name}`: {error}"))?;
            if value.contains('\0') {
                return Err(format!("cannot set the variable `{name}`: its value holds a NUL character"));
            }
            variables.insert(name.clone(), value);
        }
        let about_the_attempt = [
            ("IRUKA_WORKSPACE", assignment.workspace.to_string()),
            ("IRUKA_WORKFLOW", assignment.workflow.to_string()),
            ("IRUKA_RUN", assignment.run.to_string()),
            ("IRUKA_TASK", assignment.task.to_string()),
            ("IRUKA_ATTEMPT", assignment.number.to_string()),
            ("IRUKA_PLANNED_AT", assignment.planned_at.to_string()),
        ];
        variables.extend(about_the_attempt.map(|(name, value)| (name.to_owned(), value)));
        Ok(variables)
    }
}
