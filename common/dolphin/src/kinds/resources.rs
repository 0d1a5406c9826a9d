//! Resources, which DolphinScheduler names by id or by their whole path in its storage.

use iruka_model::spec::is_resource;
use serde::Deserialize;
use serde_json::{Value, json};

use super::reader::Reader;
use crate::lenient::{number, text};
use crate::{Gravity, Numbered, Release};

const STORAGE_FOLDER: &str = "/dolphinscheduler/default/resources/";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Named {
    #[serde(deserialize_with = "number")]
    id: i64,
    #[serde(deserialize_with = "text")]
    resource_name: String,
    #[serde(deserialize_with = "text")]
    res: String,
}

/// Where a task finds the file that has this path in DolphinScheduler's storage.
pub fn resource_path(stored: &str) -> String {
    stored.split_once("/resources/").map_or(stored, |(_, path)| path).trim_matches('/').to_owned()
}

pub fn write(path: &str) -> Value {
    let folder = if is_resource(path) { STORAGE_FOLDER } else { "" };
    json!({"resourceName": format!("{folder}{}", iruka_model::resource::plain(path))})
}

impl Reader<'_> {
    pub fn read_resources(&mut self) -> Result<(), String> {
        for named in self.parsed::<Vec<Option<Named>>>("resourceList")?.into_iter().flatten() {
            if let Some(path) = self.path_of(&named) {
                let path = if is_resource(&path) { path } else { resource_path(&path) };
                self.resource_ids.push((named.id, path.clone()));
                self.resources.push(path);
            }
        }
        Ok(())
    }

    /// The file in `mainJar`, which the task then gets without listing it.
    pub fn main_file(&mut self) -> Result<String, String> {
        let named: Named = self.parsed("mainJar")?;
        let listed = self.resource_ids.iter().find(|(id, _)| *id == named.id && named.id > 0);
        let listed = listed.filter(|_| named.resource_name.is_empty() && named.res.is_empty());
        let path = listed.map(|(_, path)| path.clone()).or_else(|| self.path_of(&named));
        let path = path.ok_or("its `mainJar` names no file")?;
        self.resources.retain(|other| *other != path);
        Ok(path)
    }

    /// The first resource, as the file that holds the task's text.
    pub fn text_file(&mut self) -> Result<String, String> {
        if self.resources.is_empty() {
            return Err("it runs a file, and its `resourceList` names none".to_owned());
        }
        let path = self.resources.remove(0);
        self.report(
            Gravity::Changed,
            format!("`{path}` is read as a template, in which each `${{name}}` is one value"),
            "in that file, write `!{name}` for a table or a piece of code, and `##{` for a literal `#{`",
        );
        Ok(path)
    }

    fn path_of(&self, named: &Named) -> Option<String> {
        let known = self.context.directory.known_name(Numbered::Resource, named.id);
        let written = if named.resource_name.is_empty() { &named.res } else { &named.resource_name };
        let is_stored = self.context.release >= Release::V3_2_0 || written.contains(":/");
        Some(match known.filter(|_| named.resource_name.is_empty()) {
            Some(path) => path.trim_matches('/').to_owned(),
            None if written.is_empty() && named.id <= 0 => return None,
            None if written.is_empty() => Numbered::Resource.stand_in(named.id).to_string(),
            None if !is_stored || is_resource(written) => written.trim_matches('/').to_owned(),
            None if written.contains("/resources/") => resource_path(written),
            None => written.clone(),
        })
    }
}
