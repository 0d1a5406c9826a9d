use axum::Json;
use axum::extract::{Query, State};
use iruka_model::audit::AuditEntry;
use iruka_model::workspace::Page;

use super::Api;
use crate::error::Result;
use crate::service::{AuditQuery, Caller, PageQuery};

/// Read the audit log
#[utoipa::path(
    get, path = "/api/v1/audit", params(AuditQuery, PageQuery),
    responses((status = OK, description = "Newest first.", body = Page<AuditEntry>))
)]
pub async fn list_audit_entries(
    State(service): Api,
    caller: Caller,
    Query(query): Query<AuditQuery>,
    Query(page): Query<PageQuery>,
) -> Result<Json<Page<AuditEntry>>> {
    service.audit(&caller, &query, &page).await.map(Json)
}
