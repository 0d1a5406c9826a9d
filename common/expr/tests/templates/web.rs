use iruka_expr::{render_json, render_url};
use serde_json::{Value, json};

use crate::support::{assert_refused, check_jumbles, hostile_values, with_x};

#[test]
fn a_value_arrives_whole_in_json() {
    for value in hostile_values(300) {
        let text =
            with_x(render_json, r##"{"${x}": "\"#//${x}\\", "k\u0041${x}": [${x}]}"##, &value).unwrap();
        let bare = serde_json::from_str(&value)
            .ok()
            .filter(|bare: &Value| bare.is_number() && value.trim() == value);
        let expected =
            json!({&value: format!("\"#//{value}\\"), format!("kA{value}"): [bare.unwrap_or(json!(value))]});
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), expected, "{text}");
    }
}

#[test]
fn outside_a_string_only_a_scalar_goes_unquoted() {
    for (x, expected) in
        [("-1.5", "-1.5"), ("true", "true"), ("null", "null"), ("007", "\"007\""), ("[1]", "\"[1]\"")]
    {
        assert_eq!(with_x(render_json, "{${x}: ${x}}", x).unwrap(), format!("{{\"{x}\": {expected}}}"));
    }
}

#[test]
fn hocon_has_comments_and_long_strings() {
    let template = "# \"${x}\na = \"${x}\" // ${x}\nb = \"\"\"\"${x}\"\"\"\nc = ${x}";
    let expected = "# \"${x}\na = \"a\\\\\" // ${x}\nb = \"\"\"\"a\\\"\"\"\nc = \"a\\\\\"";
    assert_eq!(with_x(render_json, template, "a\\").unwrap(), expected);
    for template in [r#""""${x}""""#, r#""\${x}""#, r#""\u00${x}""#, "'${x}'", r#"""${x}"#] {
        assert_refused(render_json, template, "\"");
    }
}

#[test]
fn a_value_stays_in_its_part_of_a_url() {
    for (template, x, expected) in [
        ("https://h/a/${x}?q=${x}#${x}", "a/b?c&d #é", "https://h/a/§?q=§#§"),
        ("https://${x}:${x}@h", "a/b?c&d #é", "https://§:§@h"),
        ("/a?next=//${x}", "a/b?c&d #é", "/a?next=//§"),
        ("https://${x}/a", "h.example:8443", "https://h.example:8443/a"),
        ("https://${x}.example/${x}.csv", "a.b", "https://a.b.example/a.b.csv"),
        ("${x}://h", "https", "https://h"),
        ("${x}/a?b", "https://h/v1/", "https://h/v1/a?b"),
        ("${x}", "https://h/?page=2", "https://h/?page=2"),
        ("/${x}", "https://h", "/https%3A%2F%2Fh"),
    ] {
        let expected = expected.replace('§', "a%2Fb%3Fc%26d%20%23%C3%A9");
        assert_eq!(with_x(render_url, template, x).unwrap(), expected);
    }
    for (template, x) in [
        ("https://h/a/${x}/b", ".."),
        ("https://h/a/.${x}", "."),
        ("/${x}/evil.example", ""),
        ("https://${x}.example", "evil.example/"),
        ("https://${x}", "a@evil.example"),
        ("https://h.example${x}", ".evil.example"),
        ("https://h.example${x}", "/path"),
        ("https://h/%${x}", "2F"),
        ("${x}/a", "https://h/b#"),
    ] {
        assert_refused(render_url, template, x);
    }
}

#[test]
fn jumbles_are_refused_or_filled() {
    check_jumbles(
        render_json,
        &["${x}", "\"a\"", "\"", "\\", "u", " ", " ", ",", ",", "#", "\n", "/", "*", "é", ":"],
    );
    check_jumbles(render_url, &["${x}", "http://", "a", "a", "/", "?", "#", "@", ":", ".", "é", "="]);
}
