use serde_json::json;

use super::case;

#[test]
fn a_request_keeps_its_parts_its_check_and_its_milliseconds() {
    let part = |kind: &str, name: &str| json!({"prop": name, "httpParametersType": kind, "value": "${day}"});
    let params = json!({
        "url": "https://shop.example/${path}/${day}", "httpMethod": "PUT", "connectTimeout": 2000, "socketTimeout": 60000,
        "httpParams": [part("PARAMETER", "q"), part("HEADERS", "X-Day"), part("BODY", "b"), part("HEADERS", "Content-Length")],
        "httpCheckCondition": "BODY_NOT_CONTAINS", "condition": "error",
    });
    let expected = json!({
        "url": "https://shop.example/!{path}/${day}", "method": "PUT", "connect_timeout": "2s",
        "query": {"q": "${day}"}, "headers": {"X-Day": "${day}"}, "json": {"b": "${day}"},
        "expect": {"status": ["any"], "lacks": ["error"], "empty": false},
    });
    let outcome = case("HTTP", params).with_globals(&[("day", "1"), ("path", "a/b")]).read();
    outcome.is(json!({"http": expected})).reports(&["!{path}", "Content-Length"]);
}

#[test]
fn a_response_hides_no_parameter() {
    let params =
        json!({"url": "https://shop.example", "httpMethod": "POST", "httpBody": "{\"s\": \"${status}\"}"});
    let expected = json!({"url": "https://shop.example", "json": "{\"s\": \"${status}\"}", "expect": {"status": ["200"]}});
    let task =
        case("HTTP", params).with_globals(&[("status", "new")]).read().is(json!({"http": expected})).task;
    assert_eq!(json!(task.passes_on), json!({}));
}

#[test]
fn a_container_gets_its_parameters_and_twice_its_requests() {
    let params = json!({
        "namespace": r#"{"name":"etl","cluster":"prod east"}"#, "image": "score:1", "imagePullPolicy": "IfNotPresent",
        "command": "[sh, '-c']", "args": "- echo $day", "minCpuCores": 0.5, "minMemorySpace": "100",
        "nodeSelectors": [{"key": "pool", "operator": "NotIn", "values": "a, b"}],
    });
    let expected = json!({
        "connection": "prod_east", "namespace": "etl", "image": "score:1", "pull_policy": "if_not_present",
        "command": ["sh", "-c"], "args": ["echo $day"],
        "requests": {"cpu": "0.5", "memory": "100Mi"}, "limits": {"cpu": "1", "memory": "200Mi"},
        "node_affinity": [{"label": "pool", "operator": "not_in", "values": ["a", "b"]}],
    });
    let outcome = case("K8S", params).with_globals(&[("day", "1")]).read();
    assert_eq!(outcome.is(json!({"kubernetes": expected})).reports(&[]).task.env["day"], "${day}");
}
