//! The files that a kind's settings name.

use iruka_model::resource::{self, Needed};
use iruka_model::spec::is_resource;

use super::Task;
use crate::keeper::protocol::Placed;

impl Task<'_> {
    /// What a program is given for it: a resource's path in the working folder, or the rendered URL or whole path.
    pub(super) fn file(&self, path: &str) -> Result<String, String> {
        if !is_resource(path) {
            return self.text(path);
        }
        let path = resource::plain(path);
        // Or the program would read it as an option, or as a file of options.
        Ok(if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() })
    }

    /// The text of a resource that is a template, yet to be rendered.
    pub(super) fn file_text(&self, path: &str) -> Result<String, String> {
        let path = resource::plain(path);
        let is_it = |needed: &&Needed| *needed.resource.path == *path;
        let needed = self.assignment.extras.resources.iter().find(is_it);
        let file = self
            .host
            .resources
            .file(needed.ok_or_else(|| format!("resource `{path}` was not sent along"))?)?;
        let text = std::fs::read_to_string(file)
            .map_err(|error| format!("cannot read resource `{path}`: {error}"))?;
        Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
    }

    pub(super) fn placed_resources(&self) -> Result<Vec<Placed>, String> {
        self.assignment.extras.resources.iter().map(|needed| self.host.resources.placed(needed)).collect()
    }
}
