//! The OpenAPI document: what the handlers declare, and what holds for all of them.

use std::sync::LazyLock;

use axum::http::header;
use axum::response::IntoResponse;
use serde_json::{Value, json};
use utoipa::OpenApi;

use crate::error::{PROBLEM_JSON, Problem};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Iruka",
        description = "Workflows, their runs and their logs, the events that start them, and who may do what.",
        license(name = "Apache-2.0")
    ),
    components(schemas(Problem))
)]
struct Outline;

static DOCUMENT: LazyLock<String> = LazyLock::new(|| {
    let declared =
        Outline::openapi().merge_from(super::open_operations().merge(super::operations()).into_openapi());
    let mut document = serde_json::to_value(declared).expect("plain data is always JSON");
    document["security"] = json!([{"token": []}]);
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    document["components"]["securitySchemes"]["webhook"] =
        json!({"type": "http", "scheme": "basic", "description": "The token is the password."});
    add_workflow_schema(&mut document["components"]["schemas"]);
    let problem = json!({
        "description": "The call failed.",
        "content": {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    });
    for operation in members(&mut document["paths"]).flat_map(members) {
        operation["responses"]["default"] = problem.clone();
    }
    document.to_string()
});

fn members(object: &mut Value) -> impl Iterator<Item = &mut Value> {
    object.as_object_mut().into_iter().flat_map(|object| object.values_mut())
}

/// The same schema that editors get, with its parts among the document's components.
fn add_workflow_schema(components: &mut Value) {
    let text =
        iruka_model::file::json_schema().to_string().replace("#/$defs/", "#/components/schemas/Workflow");
    let mut schema: serde_json::Map<_, _> = serde_json::from_str(&text).expect("a schema is an object");
    schema.remove("$schema");
    if let Some(Value::Object(parts)) = schema.remove("$defs") {
        parts.into_iter().for_each(|(name, part)| components[format!("Workflow{name}")] = part);
    }
    components["Workflow"] = schema.into();
}

pub async fn document() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], DOCUMENT.as_str())
}
