//! Projects, with their workflows, schedules and parameters.

use std::collections::BTreeSet;

use iruka_dolphin::dag::Property;
use iruka_dolphin::{Dag, Finding, Gravity, Numbered, Release, formats};
use iruka_model::command::suggestion;
use iruka_model::{Values, validate};
use serde_json::{Value, json};

use super::notes::Notes;
use super::source::{Answer, Source, a_few_at_once, embedded, number_of, text_of};
use super::tenants::Tenants;
use crate::failure::usage;

pub struct Project {
    pub code: i64,
    pub name: String,
    /// What stands for it in a route.
    pub key: String,
    pub owner: String,
    pub variables: Values,
    pub workflows: Vec<Definition>,
    pub uses: Uses,
}

pub struct Definition {
    /// What stands for it in a route: its code, or in 1.3 its id.
    pub key: String,
    pub dag: Dag,
    /// As the import is to read it.
    pub file: Value,
}

/// What a project's workflows refer to.
#[derive(Default)]
pub struct Uses {
    pub numbers: BTreeSet<(Numbered, i64)>,
    /// From 3.2 on, resources go by these.
    pub storage_paths: BTreeSet<String>,
}

/// Without their contents. `wanted` are names or codes, and none stands for all.
pub async fn list(source: &Source, wanted: &[String]) -> anyhow::Result<Vec<Project>> {
    let route: &[&str] = source.named(&["projects", "list-paging"], &["projects"], &["projects"]);
    let rows =
        source.list(route, &[]).await.map_err(|why| anyhow::anyhow!("cannot list the projects: {why}"))?;
    let project = |row: &Value| {
        let name = text_of(&row["name"]);
        let (code, key) = match source.release {
            Release::V1_3 => (formats::project_code(&name), name.clone()),
            _ => (number_of(&row["code"]), text_of(&row["code"])),
        };
        let (variables, workflows, uses) = Default::default();
        Project { code, name, key, owner: text_of(&row["userName"]), variables, workflows, uses }
    };
    let mut projects = Vec::from_iter(rows.iter().map(project));
    let is = |project: &Project, wanted: &String| *wanted == project.name || *wanted == project.key;
    if let Some(unknown) = wanted.iter().find(|wanted| !projects.iter().any(|project| is(project, wanted))) {
        let hint = suggestion(validate::nearest(unknown, projects.iter().map(|project| &*project.name)));
        return Err(usage!("the token sees no project `{unknown}`{hint}"));
    }
    projects.retain(|project| wanted.is_empty() || wanted.iter().any(|wanted| is(project, wanted)));
    anyhow::ensure!(!projects.is_empty(), "the token sees no project; use an administrator's");
    Ok(projects)
}

impl Project {
    pub async fn fill(&mut self, source: &Source, tenants: &Tenants, notes: &Notes) -> Answer<()> {
        let computed = self.read_parameters(source, notes).await?;
        let route = source.named("process/list-paging", "process-definition", "workflow-definition");
        let rows = source.list(&self.route(route), &[]).await;
        let rows = notes.unless_refused(format!("the workflows of project `{}`", self.name), rows)?;
        let project = &*self;
        let read = |row: Value| {
            let computed = &computed;
            async move {
                let what = format!("workflow `{}` of project `{}`", text_of(&row["name"]), project.name);
                let answer = project.definition(source, &row).await;
                let Some((key, file)) = notes.unless_refused(&what, answer)? else { return Ok(None) };
                let read = project.complete(source.release, key, file, tenants, computed);
                let note = |why: &String| {
                    notes.add(None, Finding::new(Gravity::Missing, format!("cannot read {what}: {why}")));
                };
                Answer::Ok(read.inspect_err(note).ok())
            }
        };
        let workflows = a_few_at_once(rows.into_iter().flatten().map(read)).await?;
        self.workflows = workflows.into_iter().flatten().collect();
        self.workflows.iter().for_each(|workflow| self.uses.gather("", &workflow.file));
        Ok(())
    }

    pub fn route<'a>(&'a self, rest: &'a str) -> Vec<&'a str> {
        ["projects", &self.key].into_iter().chain(rest.split('/')).collect()
    }

    /// Answers with those that hold a macro or use another, which a workspace's variable cannot.
    async fn read_parameters(&mut self, source: &Source, notes: &Notes) -> Answer<Values> {
        if source.release < Release::V3_2_0 {
            return Ok(Values::new());
        }
        let rows = source.list(&self.route("project-parameter"), &[]).await;
        let rows = notes.unless_refused(format!("the parameters of project `{}`", self.name), rows)?;
        let pairs =
            rows.iter().flatten().map(|row| (text_of(&row["paramName"]), text_of(&row["paramValue"])));
        let computed: Values;
        (computed, self.variables) =
            pairs.partition(|(_, value)| value.contains("${") || value.contains("$["));
        for name in computed.keys() {
            let message = format!(
                "parameter `{name}` of project `{}` is computed, so each workflow that uses it has a copy",
                self.name
            );
            notes.add(None, Finding::new(Gravity::Changed, message));
        }
        Ok(computed)
    }

    /// With its schedule.
    async fn definition(&self, source: &Source, row: &Value) -> Answer<(String, Value)> {
        let key = text_of(&row[source.named("id", "code", "code")]);
        let mut file = match source.named(None, Some("process-definition"), Some("workflow-definition")) {
            Some(route) => source.get(&self.route(&format!("{route}/{key}")), &[]).await?,
            None => source.get(&self.route("process/select-by-id"), &[("processId", key.clone())]).await?,
        };
        let route = source.named("schedule/list-paging", "schedules", "schedules");
        let filter = source.named("processDefinitionId", "processDefinitionCode", "workflowDefinitionCode");
        let mut schedules = source.list(&self.route(route), &[(filter, key.clone())]).await?;
        schedules.sort_by_key(|schedule| schedule["releaseState"] == "ONLINE");
        if let Some(file) = file.as_object_mut() {
            file.insert("schedule".to_owned(), schedules.pop().unwrap_or_default());
            file.insert("projectName".to_owned(), self.name.clone().into());
            file.insert("userName".to_owned(), row["userName"].clone());
        }
        Ok((key, file))
    }

    /// Adds what the definition only inherits.
    fn complete(
        &self,
        release: Release,
        key: String,
        file: Value,
        tenants: &Tenants,
        computed: &Values,
    ) -> Result<Definition, String> {
        if let (Release::V1_3, Some(row)) = (release, file.as_object()) {
            let mut row = row.clone();
            row.extend(tenants.of(&row).map(|tenant| ("tenantCode".to_owned(), json!(tenant))));
            return Ok(Definition { dag: formats::upgrade(row.clone(), &key)?.dag, key, file: row.into() });
        }
        let mut mentions = if computed.is_empty() { String::new() } else { file.to_string() };
        mentions.extend(computed.values().map(String::as_str));
        let owner = Some(text_of(&file["userName"])).filter(|name| !name.is_empty());
        let mut dag: Dag = serde_json::from_value(file).map_err(|error| error.to_string())?;
        let definition = &mut dag.definition;
        (definition.project_code, definition.project_name) = (self.code, Some(self.name.clone()));
        definition.user_name = definition.user_name.take().or(owner);
        definition.tenant_code = tenants.of(&definition.rest).or(definition.tenant_code.take());
        for (name, value) in computed {
            let is_hidden = definition.global_params.iter().any(|param| param.prop == *name);
            if !is_hidden && mentions.contains(&format!("{{{name}}}")) {
                let (direct, kind) = (Some("IN".to_owned()), Some("VARCHAR".to_owned()));
                definition.global_params.push(Property {
                    prop: name.clone(),
                    direct,
                    kind,
                    value: value.clone(),
                });
            }
        }
        Ok(Definition { key, file: json!(dag), dag })
    }
}

impl Uses {
    fn gather(&mut self, key: &str, value: &Value) {
        let kind = match (key, value) {
            (_, Value::Array(items)) => return items.iter().for_each(|item| self.gather(key, item)),
            ("resourceList" | "mainJar", _) => {
                self.storage_paths.extend(value["resourceName"].as_str().map(Into::into));
                self.numbers.insert((Numbered::Resource, number_of(&value["id"])));
                return;
            }
            (_, Value::Object(fields)) => {
                return fields.iter().for_each(|(key, value)| self.gather(key, value));
            }
            ("processDefinitionJson" | "sourceParams" | "targetParams", _) => {
                return self.gather("", &embedded(value));
            }
            ("datasource" | "dataSource" | "dataTarget" | "srcDatasource" | "targetDatasource", _) => {
                Numbered::Datasource
            }
            ("environmentCode", _) => Numbered::Environment,
            ("taskGroupId", _) => Numbered::TaskGroup,
            ("warningGroupId" | "groupId", _) => Numbered::AlertGroup,
            _ => return,
        };
        self.numbers.insert((kind, number_of(value)));
    }
}
