//! `process-definition`: workflows.

use iruka_store::NumberedWorkflow;
use serde_json::{Value, json};

use super::paging::Paging;
use super::parameters::{Parameters, Unsupported};
use super::project::Project;
use super::reply::{Code, Reply, or_code};

const UNSUPPORTED: &[Unsupported] = &[Unsupported {
    name: "userId",
    neutral: Some("0"),
    advice: "workflows belong to a workspace, not to a user",
}];

pub async fn list(project: Project, parameters: Parameters) -> Reply {
    let Project { service, caller, workspace, .. } = &project;
    or_code(Code::ListingDefinitionsFailed, async {
        parameters.refuse(UNSUPPORTED)?;
        let (paging, text) = (Paging::of(&parameters)?, parameters.text("searchVal").unwrap_or_default());
        let found = service.search_workflows(caller, workspace, text, paging.window()).await?;
        Ok(paging.page(&found, |workflow| definition(&project, workflow)))
    })
    .await
}

fn definition(project: &Project, workflow: &NumberedWorkflow) -> Value {
    let release_state = |enabled| if enabled { "ONLINE" } else { "OFFLINE" };
    json!({
        "id": workflow.id,
        "code": workflow.code,
        "name": workflow.name,
        "version": workflow.version,
        "description": workflow.description,
        "releaseState": release_state(workflow.enabled),
        "scheduleReleaseState": workflow.schedule_enabled.map(release_state),
        "projectCode": project.workspace.code,
        "projectName": project.workspace.name,
        "createTime": project.show_time(workflow.created_at),
        "updateTime": project.show_time(workflow.updated_at),
    })
}
