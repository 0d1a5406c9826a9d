//! A workflow's history.

use iruka_tests::{Server, assert_contains};
use serde_json::{Value, json};

use crate::{saying, text};

#[test]
fn versions_are_listed_compared_and_rolled_back_to() {
    let Server { api, .. } = &Server::start();
    ["one", "two", "three"].into_iter().for_each(|word| drop(api.apply(saying("a", word))));
    let path = |rest: &str| format!("/workspaces/default/workflows/a/{rest}");
    let changes = |query: &str| {
        let diff: Value = api.get(path(&format!("diff?{query}"))).ok();
        let lines = text(&diff["text"]).lines().filter(|line| line.starts_with(['-', '+']));
        lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect::<Vec<_>>()
    };
    assert_eq!(changes(""), ["--- version 2", "+++ version 3", "- echo: two", "+ echo: three"]);
    assert_eq!(changes("from=3&to=1"), ["--- version 3", "+++ version 1", "- echo: three", "+ echo: one"]);

    let rolling_back = |version| api.post(path("rollback")).json(&json!({"version": version}));
    for change in ["updated", "unchanged"] {
        assert_eq!(
            rolling_back(1).ok::<Value>(),
            json!({"workspace": "default", "name": "a", "version": 4, "change": change})
        );
    }
    assert!(changes("from=1").is_empty());
    assert_eq!(api.log(api.wait(api.start("a")).id, "say"), "one\n");
    let pages = api.pages::<Value>(&path("versions"), 3).into_iter();
    let numbers: Value =
        pages.map(|page| page.iter().map(|item| item["version"].clone()).collect::<Value>()).collect();
    assert_eq!(numbers, json!([[4, 3, 2], [1]]));

    assert_contains!(rolling_back(5).refused(404), "versions 1 to 4");
    assert_contains!(api.get(path("diff?from=0")).refused(404), "versions 1 to 4");
    assert_contains!(api.get(path("diff?to=last")).refused(400), "to");
    assert_contains!(api.get("/workspaces/default/workflows/b/versions").refused(404), "`b`");

    api.delete("/workspaces/default/workflows/a").ok::<Value>();
    assert_eq!(rolling_back(2).ok::<Value>()["change"], "created");
}
