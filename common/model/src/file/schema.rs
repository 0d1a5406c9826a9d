//! The JSON Schema of the spec types: an exact one for the reader, and a lenient one for editors.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform, transform_subschemas};
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

use crate::spec::Workflow;

/// The schema of a workflow file, for editors.
pub fn json_schema() -> Value {
    let mut schema = exact::<Workflow>();
    Lenient.transform(&mut schema);
    schema.insert("type".into(), json!(["object", "array"]));
    schema.insert("items".into(), json!({"$ref": "#"}));
    schema.to_value()
}

/// Each struct lists all of its keys under `properties`, and allows no others. Each flattened enum becomes
/// one member of `allOf`: a `oneOf` that requires each of its keys in turn, or `not` any if it is optional.
pub fn exact<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12()
        .with_transform(RecursiveTransform(close_struct))
        .into_generator()
        .into_root_schema_for::<T>()
}

fn close_struct(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut().filter(|schema| schema.contains_key("properties")) else {
        return;
    };
    let mut flattened = match schema.shift_remove("allOf") {
        Some(Value::Array(members)) => members,
        _ => Vec::new(),
    };
    for union in ["anyOf", "oneOf"] {
        flattened.extend(schema.shift_remove(union).map(|variants| json!({union: variants})));
    }
    let mut choices = Vec::new();
    for union in &flattened {
        let variants: Vec<_> = variants(union).into_iter().map(|variant| (variant, keys(variant))).collect();
        let mut options = Vec::new();
        for (variant, keys) in &variants {
            for (key, settings) in keys {
                let mut settings = settings.clone();
                if let (Some(settings), Some(about)) = (settings.as_object_mut(), variant.get("description"))
                {
                    settings.entry("description").or_insert_with(|| about.clone());
                }
                schema["properties"][key] = settings;
                options.push(json!({"type": "object", "required": [key]}));
            }
        }
        if variants.iter().all(|(_, keys)| keys.len() <= 1) {
            if variants.iter().any(|(_, keys)| keys.is_empty()) {
                options.push(json!({"not": {"anyOf": options}}));
            }
            choices.push(json!({"oneOf": options}));
        }
    }
    if !choices.is_empty() {
        schema.insert("allOf".into(), choices.into());
    }
    schema.shift_remove("unevaluatedProperties");
    schema.entry("additionalProperties").or_insert(false.into());
}

fn keys(schema: &Value) -> Map<String, Value> {
    schema["properties"].as_object().cloned().unwrap_or_default()
}

/// The members of a union and of the unions in it. Any other schema is its own one variant.
pub fn variants(schema: &Value) -> Vec<&Value> {
    match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(members) => members.iter().flat_map(variants).collect(),
        None => vec![schema],
    }
}

pub fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name || schema["type"].as_array().is_some_and(|names| names.contains(&name.into()))
}

/// Allows what the reader accepts in ordinary use.
struct Lenient;

impl Transform for Lenient {
    fn transform(&mut self, schema: &mut Schema) {
        transform_subschemas(self, schema);
        let mut value = std::mem::take(schema).to_value();
        let lacks = |key| value.get(key).is_none();
        if has_type(&value, "string") && lacks("enum") && lacks("const") && lacks("format") {
            allow(&mut value, &["number", "boolean"]);
        } else if has_type(&value, "object") && lacks("required") {
            allow(&mut value, &["null"]);
            if has_type(&value["additionalProperties"], "string") {
                allow(&mut value["additionalProperties"], &["null"]);
            } else if value["additionalProperties"].get("$ref").is_some() {
                value["additionalProperties"] =
                    json!({"anyOf": [value["additionalProperties"], {"type": "null"}]});
            }
        } else if let (Some(item), Some(list)) = (value.get("items").cloned(), value.as_object_mut()) {
            list.shift_remove("type");
            list.insert("anyOf".into(), json!([{"type": ["array", "null"]}, item]));
        }
        *schema = value.try_into().expect("still an object or a boolean");
    }
}

fn allow(schema: &mut Value, types: &[&str]) {
    let mut all = schema["type"].as_array().cloned().unwrap_or_else(|| vec![schema["type"].clone()]);
    all.extend(types.iter().filter(|name| !has_type(schema, name)).map(|&name| Value::from(name)));
    schema["type"] = all.into();
}
