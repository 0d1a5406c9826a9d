//! What an installation's projects have in common, under the names that Iruka will know it by.

use std::collections::{BTreeMap, BTreeSet};

use iruka_dolphin::import::Request;
use iruka_dolphin::{Finding, Gravity, Numbered, Release, connection_name, fit_name, resource_path};
use iruka_model::Name;
use serde_json::Value;

use super::notes::Notes;
use super::projects::Project;
use super::source::{Answer, Source, items, number_of, text_of};
use crate::output::text;

#[derive(Default)]
pub struct Inventory {
    /// Each as DolphinScheduler lists it.
    rows: BTreeMap<(Numbered, Name), Value>,
    /// By id.
    pub alert_instances: BTreeMap<i64, Value>,
}

struct Listing {
    kind: Numbered,
    what: &'static str,
    route: &'static str,
    since: Release,
    /// The keys of a row's number and name.
    keys: [&'static str; 2],
}

impl Inventory {
    /// Also tells `request` what each number stands for.
    pub async fn take(
        source: &Source,
        projects: &[Project],
        request: &mut Request,
        notes: &Notes,
    ) -> Answer<Self> {
        let mut inventory = Self::default();
        for Listing { kind, what, route, keys: [number, name], .. } in listings(source) {
            let route = Vec::from_iter(route.split('/'));
            let rows = match kind {
                Numbered::Resource => {
                    let query = [("type", "FILE".to_owned()), ("fullName", String::new())];
                    source.get(&route, &query).await.map(files_of)
                }
                Numbered::AlertGroup => source.get(&route, &[]).await.map(items),
                _ => source.list(&route, &[]).await,
            };
            let mut rows = notes.unless_refused(format!("the {what}"), rows)?.unwrap_or_default();
            rows.sort_by_key(|row| number_of(&row[number]));
            let mut unused = BTreeSet::new();
            for row in rows {
                let (number, given) = (number_of(&row[number]), text_of(&row[name]));
                let goes_by_path = kind == Numbered::Resource && source.release >= Release::V3_2_0;
                let is_used = projects.iter().any(|Project { uses, .. }| match goes_by_path {
                    true => uses.storage_paths.contains(&given),
                    false => uses.numbers.contains(&(kind, number)),
                });
                if !is_used {
                    unused.insert(given.clone());
                }
                if !goes_by_path && let Err(why) = inventory.add(kind, number, &given, row, request) {
                    notes.add(None, Finding::new(Gravity::Unsupported, why).mended_by("name it in --map"));
                }
            }
            if !unused.is_empty() {
                let names = text::some_of(unused.iter().map(String::as_str));
                let message =
                    format!("these {what} stay behind, since no workflow that came uses them: {names}");
                notes.add(None, Finding::new(Gravity::Changed, message));
            }
        }
        if source.release >= Release::V2_0 {
            let rows = source.list(&["alert-plugin-instances"], &[]).await;
            let rows = notes.unless_refused("the alert instances", rows)?.into_iter().flatten();
            inventory.alert_instances = rows.map(|row| (number_of(&row["id"]), row)).collect();
        }
        Ok(inventory)
    }

    fn add(
        &mut self,
        kind: Numbered,
        number: i64,
        given: &str,
        row: Value,
        request: &mut Request,
    ) -> Result<(), String> {
        let mut name = match kind {
            Numbered::Datasource => connection_name(given),
            Numbered::Resource => given.trim_start_matches('/').into(),
            _ => fit_name("name", given),
        };
        // Mending can make two names one, and each project may have a task group of some name.
        if self.rows.contains_key(&(kind, name.clone())) {
            name = format!("{name}-{number}").into();
        }
        if request.map.name(kind, number).is_none() {
            // Unlike `suggest`, this checks the name.
            request.map.insert(&format!("{kind}s").replace('-', "_"), &number.to_string(), &name)?;
        }
        let name = request.map.name(kind, number).cloned().unwrap_or(name);
        if kind == Numbered::TaskGroup {
            request.pools.insert(name.clone(), number_of(&row["groupSize"]).clamp(1, u32::MAX.into()) as u32);
        }
        self.rows.entry((kind, name)).or_insert(row);
        Ok(())
    }

    pub fn row(&self, kind: Numbered, name: &Name) -> Option<&Value> {
        self.rows.get(&(kind, name.clone()))
    }
}

/// The files in storage that these projects know by this path. Each tenant may have one.
pub fn stored_at<'a>(projects: &[&'a Project], path: &str) -> BTreeSet<&'a String> {
    let all = projects.iter().flat_map(|project| &project.uses.storage_paths);
    all.filter(|full| *resource_path(full) == *path).collect()
}

fn listings(source: &Source) -> impl Iterator<Item = Listing> {
    let listing = |kind, what, route, since, keys| Listing { kind, what, route, since, keys };
    let data_sources = source.named("datasources/list-paging", "datasources", "datasources");
    let alert_groups = source.named("alert-group/list", "alert-groups/list", "alert-groups/list");
    let all = [
        listing(Numbered::Datasource, "data sources", data_sources, Release::V1_3, ["id", "name"]),
        listing(
            Numbered::Environment,
            "environments",
            "environment/list-paging",
            Release::V2_0,
            ["code", "name"],
        ),
        listing(Numbered::TaskGroup, "task groups", "task-group/list-paging", Release::V3_0, ["id", "name"]),
        listing(Numbered::AlertGroup, "alert groups", alert_groups, Release::V1_3, ["id", "groupName"]),
        listing(Numbered::Resource, "resources", "resources/list", Release::V1_3, ["id", "fullName"]),
    ];
    all.into_iter().filter(|listing| listing.since <= source.release)
}

fn files_of(tree: Value) -> Vec<Value> {
    let (mut open, mut files) = (items(tree), Vec::new());
    while let Some(mut entry) = open.pop() {
        open.extend(entry.get_mut("children").map(Value::take).map(items).unwrap_or_default());
        // DolphinScheduler spells it so.
        if entry["dirctory"] != true {
            files.push(entry);
        }
    }
    files
}
