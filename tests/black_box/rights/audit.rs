//! Reading the audit log. That every change leaves an entry is checked with each operation's rights.

use iruka_tests::Server;
use serde_json::{Value, json};

use crate::{saying, text};

fn outline(entry: &Value) -> String {
    ["user", "action", "target"].map(|member| text(&entry[member])).join(" ")
}

#[test]
fn entries_are_paged_newest_first_filtered_and_kept_across_a_restart() {
    let mut server = Server::start();
    let lead = server.api.add_user("lead", &[("shop", "admin"), ("bank", "developer")]);
    let (shop, ops) = (lead.workspace("shop"), server.api.add_user("ops", &[("shop", "operator")]));
    // These entries are all of one moment.
    shop.apply(["a", "b", "c"].map(|name| saying(name, "hello")).join("---\n"));
    lead.workspace("bank").apply(saying("elsewhere", "hello"));
    let run = ops.workspace("shop").run("a", json!({"params": {"pin": "private value"}})).id;
    shop.put("/secrets/key", json!({"value": "private value"}));
    shop.patch("", json!({"variables": {"region": "private value"}}));
    shop.set_role("ops", "viewer");
    server.api.delete("/users/ops").succeeds();
    server.restart();

    let lead = lead.at(&server.api);
    let all: Vec<Value> = lead.list("/audit?workspace=shop");
    let started = format!("ops run.start {run}");
    let by_members = [
        "lead member.set ops",
        "lead workspace.update shop",
        "lead secret.set key",
        &started,
        "lead workflow.create c",
        "lead workflow.create b",
        "lead workflow.create a",
    ];
    let outlines: Vec<_> = all.iter().map(outline).collect();
    assert_eq!(outlines.iter().filter(|entry| !entry.starts_with("admin ")).collect::<Vec<_>>(), by_members);
    assert_eq!(outlines.last().unwrap(), "admin workspace.create shop");
    assert!(!json!(all).to_string().contains("private value"), "{all:?}");

    let pages: Vec<Vec<Value>> = lead.pages("/audit?workspace=shop", 2);
    assert_eq!((pages[0].len(), pages.concat()), (2, all));

    let found = |query| -> Vec<_> {
        server.api.pages(&format!("/audit?{query}"), 1).concat().iter().map(outline).collect()
    };
    assert_eq!(found("workspace=shop&user=ops"), [started.as_str()]);
    assert_eq!(found("workspace=shop&action=workflow.create"), by_members[4..]);
    assert_eq!(found("user=lead&action=workflow.create")[0], "lead workflow.create elsewhere");
    assert_eq!(found("action=user.delete"), ["admin user.delete ops"]);
    lead.get("/audit?workspace=shop&cursor=nonsense").refused(400);
}
