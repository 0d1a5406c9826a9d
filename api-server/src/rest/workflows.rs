use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, HeaderName, header};
use axum::response::{IntoResponse, Response};
use iruka_model::spec::Workflow;
use iruka_model::workspace::{Page, Saved, WorkflowSummary};
use iruka_model::{file, limits};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Api;
use super::body::Body;
use crate::error::{ApiError, Result};
use crate::service::{ApplyOptions, Caller, PageQuery};

const YAML: &str = "application/yaml";

type Text = Body<{ limits::DEFINITION_BYTES }>;

fn etag(version: u32) -> [(HeaderName, String); 1] {
    [(header::ETAG, format!("\"{version}\""))]
}

/// Save several workflows, all or none
#[utoipa::path(
    post, path = "/api/v1/apply", params(ApplyOptions),
    request_body(
        description = "One workflow, a list of them, or several YAML documents.",
        content((String = "application/yaml"), (ref("#/components/schemas/Workflow") = "application/json")),
    ),
    responses((status = OK, description = "What became of each workflow.", body = Page<Saved>))
)]
pub async fn apply(
    State(service): Api,
    caller: Caller,
    Query(options): Query<ApplyOptions>,
    Body(text): Text,
) -> Result<Json<Page<Saved>>> {
    Ok(Json(Page { items: service.apply(&caller, text, options).await?, next: None }))
}

/// List a workspace's workflows
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/workflows", params(PageQuery),
    responses((status = OK, description = "By name.", body = Page<WorkflowSummary>))
)]
pub async fn list_workflows(
    State(service): Api,
    caller: Caller,
    Path(ws): Path<String>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<WorkflowSummary>>> {
    service.workflows(&caller, &ws, &page).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct VersionQuery {
    /// Default: the current one.
    version: Option<u32>,
}

/// Read a workflow's definition
#[utoipa::path(
    get, path = "/api/v1/workspaces/{ws}/workflows/{name}", params(VersionQuery),
    responses((
        status = OK, description = "As JSON, or as YAML if `Accept` asks for that.",
        content((ref("#/components/schemas/Workflow") = "application/json"), (String = "application/yaml")),
        headers(("ETag" = String, description = "The version, in quotes.")),
    ))
)]
pub async fn get_workflow(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    Query(query): Query<VersionQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let version = service.workflow(&caller, &ws, &name, query.version).await?;
    let spec: &Workflow = &version.definition;
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    Ok(if accepted.is_some_and(|accepted| accepted.contains("yaml")) {
        (etag(version.number), [(header::CONTENT_TYPE, YAML)], file::to_yaml(spec)).into_response()
    } else {
        (etag(version.number), Json(spec)).into_response()
    })
}

/// Save a workflow
///
/// A definition that differs from the current one becomes a new version. Runs under way keep theirs.
#[utoipa::path(
    put, path = "/api/v1/workspaces/{ws}/workflows/{name}",
    params(("If-Match" = Option<String>, Header, description = "The `ETag` that was read. Guards against a lost edit.")),
    request_body(content((String = "application/yaml"), (ref("#/components/schemas/Workflow") = "application/json"))),
    responses((status = OK, description = "What became of the workflow.", body = Saved))
)]
pub async fn put_workflow(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
    headers: HeaderMap,
    Body(text): Text,
) -> Result<Response> {
    let if_version = headers.get(header::IF_MATCH).map(|tag| {
        // A proxy that compresses answers marks their tags as weak.
        let version =
            tag.to_str().ok().and_then(|tag| tag.trim_start_matches("W/").trim_matches('"').parse().ok());
        version.ok_or_else(|| ApiError::invalid("`If-Match` takes one version, as the `ETag` gave it"))
    });
    let saved = service.put_workflow(&caller, &ws, &name, text, if_version.transpose()?).await?;
    Ok((etag(saved.version), Json(saved)).into_response())
}

/// Delete a workflow
///
/// Refused while it has an active run. Its past runs and versions stay readable.
#[utoipa::path(
    delete, path = "/api/v1/workspaces/{ws}/workflows/{name}",
    responses((status = OK, description = "What became of the workflow.", body = Saved))
)]
pub async fn delete_workflow(
    State(service): Api,
    caller: Caller,
    Path((ws, name)): Path<(String, String)>,
) -> Result<Json<Saved>> {
    service.delete_workflow(&caller, &ws, &name).await.map(Json)
}
