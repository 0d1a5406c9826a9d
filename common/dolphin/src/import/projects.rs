//! Which workspace a project is.

use std::collections::BTreeMap;

use iruka_model::Name;
use iruka_model::workspace::DEFAULT_WORKSPACE;

use super::{Installation, Map, Placed};
use crate::{Numbered, fit_name};

#[derive(Default)]
pub struct Projects {
    map: Map,
    only: Option<Name>,
    /// For workflows of no project.
    fallback: Name,
    /// The codes that the server knows.
    known: BTreeMap<i64, Name>,
    /// The projects of this import, by code and name.
    placed: BTreeMap<(i64, String), Name>,
    /// The workspaces that are wanted even if they stay empty.
    listed: Vec<Name>,
    /// Where they have gone, by what a reference calls a project that it knows nothing of.
    moved: BTreeMap<Name, Name>,
}

impl Projects {
    pub fn new(map: Map, only: Option<Name>, installation: &Installation) -> Self {
        let mut known = BTreeMap::new();
        for (name, site) in &installation.sites {
            // A code that merely counts the server's workspaces says nothing about DolphinScheduler's.
            if site.workspace.code != site.workspace.id.0 {
                known.entry(site.workspace.code).or_insert_with(|| name.clone());
            }
            let remembered =
                site.aliases.iter().filter(|(kind, _, to)| *kind == Numbered::Project && to == name);
            known.extend(remembered.map(|(_, code, _)| (*code, name.clone())));
        }
        let open: Vec<_> = installation.sites.keys().filter(|name| installation.may_save(name)).collect();
        let fallback = if let [only] = open[..] { only.clone() } else { DEFAULT_WORKSPACE.into() };
        Self { map, only, fallback, known, ..Self::default() }
    }

    /// A code of 0 and an empty name are unknown.
    pub fn place(&mut self, code: i64, name: &str) -> Name {
        let workspace = self.only.clone().unwrap_or_else(|| self.workspace_of(code, name));
        if code != 0 {
            self.moved.insert(Numbered::Project.stand_in(code), workspace.clone());
        }
        if !name.is_empty() {
            self.moved.insert(workspace_name(name), workspace.clone());
        }
        self.placed.insert((code, name.to_owned()), workspace.clone());
        workspace
    }

    pub fn place_listed(&mut self, code: i64, name: &str) {
        let workspace = self.place(code, name);
        self.listed.push(workspace);
    }

    pub fn listed(&self) -> impl Iterator<Item = &Name> {
        self.listed.iter()
    }

    /// Also for a project that is only referred to.
    pub fn workspace_of(&self, code: i64, name: &str) -> Name {
        let (stand_in, named) =
            (Numbered::Project.stand_in(code), (!name.is_empty()).then(|| workspace_name(name)));
        let found = (self.moved.get(&stand_in))
            .or_else(|| self.map.name(Numbered::Project, code))
            .or_else(|| self.map.renamed(Numbered::Project, name))
            .or_else(|| self.known.get(&code));
        found.cloned().or(named).unwrap_or_else(|| if code == 0 { self.fallback.clone() } else { stand_in })
    }

    /// The workspace that is meant by the first part of a reference.
    pub fn meant_by(&self, written: &str) -> Name {
        match (self.moved.get(written), Numbered::Project.number_of_stand_in(written)) {
            (Some(moved), _) => moved.clone(),
            (None, Some(code)) => self.workspace_of(code, ""),
            (None, None) => written.into(),
        }
    }

    pub fn map(&self) -> &Map {
        &self.map
    }

    pub fn are_joined(&self) -> bool {
        self.only.is_some()
    }

    pub fn workspaces(&self) -> impl Iterator<Item = &Name> {
        self.placed.values()
    }

    /// One for each code, with its name if any file has that.
    pub fn list(&self) -> Vec<Placed> {
        let coded = self.placed.iter().filter(|((code, _), _)| *code != 0);
        let placed = coded.map(|((code, name), workspace)| {
            (*code, Placed { code: *code, name: name.clone(), workspace: workspace.clone() })
        });
        BTreeMap::from_iter(placed).into_values().collect()
    }
}

fn workspace_name(project: &str) -> Name {
    fit_name("workspace", project)
}
