use iruka_model::file::json_schema;
use serde_json::json;

#[test]
fn a_task_has_only_known_keys_and_at_most_one_kind() {
    let task = &json_schema()["$defs"]["Task"];
    assert_eq!(task["additionalProperties"], false);
    assert_eq!(task["properties"]["shell"]["description"], "A bash script.");
    let (none, kinds) = task["allOf"][0]["oneOf"].as_array().unwrap().split_last().unwrap();
    assert_eq!(kinds[0]["required"], json!(["shell"]));
    assert_eq!(none["not"]["anyOf"].as_array().unwrap(), kinds);
}

#[test]
fn editors_accept_the_loose_forms() {
    let schema = json_schema();
    let task = &schema["$defs"]["Task"];
    assert_eq!(task["type"], json!(["object", "null"]));
    assert_eq!(task["properties"]["after"]["anyOf"][1]["$ref"], "#/$defs/Edge");
    for (text_or_map, map) in [("Edge", "GuardedEdge"), ("Param", "Declaration"), ("Call", "CallWithParams")]
    {
        let forms = &schema["$defs"][text_or_map]["anyOf"];
        assert_eq!(forms[0]["type"], json!(["string", "number", "boolean"]));
        assert_eq!(forms[1]["$ref"], format!("#/$defs/{map}"));
        assert_eq!(schema["$defs"][map]["additionalProperties"], false);
    }
    assert_eq!(schema["properties"]["params"]["additionalProperties"]["anyOf"][1]["type"], "null");
    let value = &task["properties"]["params"]["additionalProperties"];
    assert_eq!(value["type"], json!(["string", "number", "boolean", "null"]));
}

#[test]
fn the_manual_has_every_key() {
    let manual = include_str!("../../../../docs/workflows.md");
    let schema = json_schema();
    for keys in [&schema["properties"], &schema["$defs"]["Task"]["properties"]] {
        for key in keys.as_object().unwrap().keys() {
            assert!(manual.contains(&format!("| `{key}` |")), "docs/workflows.md has no row for `{key}`");
        }
    }
    let manual = [manual, include_str!("../../../../docs/branches.md")].concat();
    for map in ["Declaration", "GuardedEdge", "Switch", "Condition", "Check", "CallWithParams", "Foreach"] {
        for key in schema["$defs"][map]["properties"].as_object().unwrap().keys() {
            assert!(manual.contains(&format!("| `{key}` |")), "the manual has no row for `{key}` of {map}");
        }
    }
}
