use iruka_dolphin::import::{File, Group, Imported, Map, Options, Project, Report, Request};
use iruka_model::Name;
use iruka_proto::v1;

use crate::error::{ApiError, Result};
use crate::service::{Caller, Service};

pub async fn import_workflows(
    service: &Service,
    caller: &Caller,
    request: v1::ImportWorkflowsRequest,
) -> Result<v1::ImportReport> {
    let v1::ImportWorkflowsRequest {
        files,
        workspace,
        timezone,
        release,
        dry_run,
        map: names,
        projects,
        pools,
    } = request;
    let mut map = Map::default();
    names
        .iter()
        .try_for_each(|line| map.insert(&line.section, &line.key, &line.name))
        .map_err(ApiError::invalid)?;
    let request = Request {
        files: files.into_iter().map(|file| File::new(file.name, file.content)).collect(),
        map,
        projects: projects
            .into_iter()
            .map(|project| Project { code: project.code, name: project.name })
            .collect(),
        pools: pools.into_iter().map(|(name, slots)| (name.into(), slots)).collect(),
    };
    let options = Options { workspace: workspace.map(Name::from), timezone, release, dry_run };
    let Report { dry_run, projects, workflows, refused, findings, unnamed } =
        service.import(caller, request, options).await?;
    let projects = projects.into_iter().map(|placed| v1::ImportProject {
        code: placed.code,
        name: placed.name,
        workspace: placed.workspace.to_string(),
    });
    let refused = refused.into_iter().map(|refused| v1::ImportRefusal {
        file: refused.file,
        workflow: text(refused.workflow),
        reason: refused.reason,
    });
    let unnamed = unnamed.lines().map(|(section, key, name)| v1::ImportName {
        section: section.to_owned(),
        key: key.to_owned(),
        name: name.to_string(),
    });
    Ok(v1::ImportReport {
        dry_run,
        projects: projects.collect(),
        workflows: workflows.into_iter().map(imported).collect(),
        refused: refused.collect(),
        findings: findings.into_iter().map(finding).collect(),
        unnamed: unnamed.collect(),
    })
}

fn text(name: Option<Name>) -> Option<String> {
    name.as_deref().map(str::to_owned)
}

fn imported(
    Imported { workspace, name, code, version, change, file, tasks, edges }: Imported,
) -> v1::Imported {
    let (workspace, name, change) =
        (workspace.to_string(), name.to_string(), v1::Change::from(change).into());
    v1::Imported { workspace, name, code, version, change, file, tasks, edges }
}

fn finding(Group { gravity, message, mend, missing, places }: Group) -> v1::ImportFinding {
    let missing = missing.map(|missing| v1::ImportMissing {
        kind: missing.kind.to_string(),
        workspace: missing.workspace.to_string(),
        name: missing.name.to_string(),
    });
    let places = places.into_iter().map(|place| v1::ImportPlace {
        workspace: place.workspace.to_string(),
        workflow: text(place.workflow),
        task: text(place.task),
    });
    v1::ImportFinding { gravity: gravity.to_string(), message, mend, missing, places: places.collect() }
}
