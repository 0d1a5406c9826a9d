//! A local run's environments, each of which is a file of set-up text.

use std::collections::BTreeSet;
use std::path::Path;

use iruka_model::environment::Environment;
use iruka_model::file::Document;

use super::supplies::given_for;
use super::{Key, Project};
use crate::client::Client;
use crate::commands::arguments;
use crate::commands::environment::read_setup;
use crate::failure::usage;
use crate::output;

pub fn argument(text: &str) -> Result<(String, Environment), String> {
    let (name, path) = arguments::pair(text)?;
    let setup = read_setup(Path::new(&path)).map_err(|error| format!("{error:#}"))?;
    let content = Environment { setup, ..Environment::default() };
    content.check().map(|()| (name, content))
}

impl Project<'_> {
    fn environments(&self) -> BTreeSet<Key<'_>> {
        let used = self.running().flat_map(|Document { workspace, workflow, .. }| {
            let enabled = workflow.indexes().filter(|&task| workflow.task(task).is_enabled());
            enabled.filter_map(|task| Some((&**workspace, &**workflow.policy(task).environment?)))
        });
        used.collect()
    }

    /// A missing one is only a warning if the run leaves tasks out.
    pub(super) fn check_environments(&self, is_partial: bool) -> anyhow::Result<()> {
        let missing = self
            .environments()
            .into_iter()
            .filter(|&key| given_for(&self.supplies.environments, key).is_none());
        let flags = Vec::from_iter(missing.map(|(_, name)| format!("--environment {name}=FILE"))).join(" ");
        let message =
            format!("the workflow uses environments; give their set-up text, or /dev/null, with {flags}");
        match (flags.is_empty(), is_partial) {
            (true, _) => {}
            (false, true) => output::warning(message),
            (false, false) => return Err(usage!("{message}")),
        }
        Ok(())
    }

    pub(super) async fn install_environments(&self, client: &Client) -> anyhow::Result<()> {
        for key in self.environments() {
            if let Some((_, content)) = given_for(&self.supplies.environments, key) {
                client.put_environment(key.0, key.1, content).await?;
            }
        }
        Ok(())
    }
}
