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
    refer_to_page_items(&mut document["components"]["schemas"]);
    require_what_answers_have(&mut document["components"]["schemas"]);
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

/// Or each page would have a copy of its item's type.
fn refer_to_page_items(components: &mut Value) {
    let names: Vec<String> = components.as_object().into_iter().flat_map(|all| all.keys().cloned()).collect();
    for page in &names {
        if let Some(item) = page.strip_prefix("Page_").filter(|item| components.get(item).is_some()) {
            components[page]["properties"]["items"]["items"] =
                json!({"$ref": format!("#/components/schemas/{item}")});
        }
    }
}

/// A member that may be null is declared as optional too, though an answer always has it.
fn require_what_answers_have(components: &mut Value) {
    /// Answers leave these out instead.
    const OMITTED: [&str; 6] =
        ["Event.id", "Task.cause", "Task.ended_at", "Task.started_at", "Task.waits_for", "Token.token"];
    let has = |list: &Value, wanted: Value| list.as_array().is_some_and(|list| list.contains(&wanted));
    // Requests are the types that refuse unknown members.
    let all = components.as_object_mut().into_iter().flatten();
    for (name, schema) in all.filter(|(_, schema)| schema["additionalProperties"] != false) {
        let Some(properties) = schema["properties"].as_object() else { continue };
        let required = properties.iter().filter(|(member, form)| {
            let is_nullable =
                has(&form["type"], json!("null")) || has(&form["oneOf"], json!({"type": "null"}));
            has(&schema["required"], json!(member))
                || is_nullable && !OMITTED.contains(&&*format!("{name}.{member}"))
        });
        let required: Value = required.map(|(member, _)| member.clone()).collect();
        schema["required"] = required;
    }
}

/// The same schema that editors get, with its parts among the document's components.
fn add_workflow_schema(components: &mut Value) {
    let text =
        iruka_model::file::json_schema().to_string().replace("#/$defs/", "#/components/schemas/Workflow");
    let mut schema: serde_json::Map<_, _> = serde_json::from_str(&text).expect("a schema is an object");
    schema.remove("$schema");
    // A file may hold a list of workflows, but this is the type of one.
    schema.remove("items");
    schema["type"] = "object".into();
    if let Some(Value::Object(parts)) = schema.remove("$defs") {
        parts.into_iter().for_each(|(name, part)| components[format!("Workflow{name}")] = part);
    }
    components["Workflow"] = schema.into();
}

pub async fn document() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], DOCUMENT.as_str())
}
