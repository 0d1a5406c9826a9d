//! Looking back: the grid, the filters of runs, and parts of a log.

use iruka_tests::{Run, Server, assert_contains};
use serde_json::{Value, json};

use crate::{column, saying};

#[test]
fn the_grid_lines_up_the_tasks_of_different_versions() {
    let Server { api, .. } = &Server::start();
    let old = api.wait(api.launch("name: w\ntasks: {gone: {echo: hi}, nap: {sleep: 20ms}}")).id;
    let new = api.wait(api.launch("name: w\ntasks: {nap: {sleep: 20ms}, bad: {shell: exit 1}}")).id;
    let grid = |query: &str| api.get(format!("/workspaces/default/workflows/w/grid?{query}")).ok::<Value>();
    let whole = grid("");
    assert_eq!(whole["tasks"], json!(["nap", "bad", "gone"]));
    let row = |place: usize| {
        json!([whole["runs"][place]["run"]["id"], column(&whole["runs"][place]["cells"], "state")])
    };
    assert_eq!(row(0), json!([new, ["succeeded", "failed", null]]));
    assert_eq!(row(1), json!([old, ["succeeded", null, "succeeded"]]));
    assert!(whole["runs"][0]["cells"][0]["duration_ms"].as_u64() >= Some(20), "{whole}");
    assert_eq!(
        grid(&format!("cursor={}", crate::text(&grid("limit=1")["next"])))["runs"][0]["run"]["id"],
        old
    );

    let run: Value = api.get(format!("/runs/{new}")).ok();
    assert!(column(&run["tasks"], "started_at").iter().all(|time| time.is_string()), "{run}");
    assert_eq!(run["tasks"][1]["ended_at"], run["tasks"][1]["attempts"][0]["ended_at"]);
}

#[test]
fn runs_are_filtered_by_states_trigger_and_planned_time() {
    let Server { api, .. } = &Server::start();
    let home = api.workspace("default");
    home.apply(saying("good", "hello") + "---\nname: bad\ntasks: {a: {shell: exit 1}}\n");
    home.apply("name: caller\ntasks: {a: {workflow: good}}");
    let run = |workflow, at: &str| home.run(workflow, json!({"at": at})).id;
    let [good, bad, caller] =
        [run("good", "2026-01-01"), run("bad", "2026-01-02"), run("caller", "2026-01-03")];
    let ids =
        |query: &str| home.list::<Run>(format!("/runs?{query}")).iter().map(|run| run.id).collect::<Vec<_>>();
    assert_eq!(ids("state=failed,stopped"), [bad]);
    assert_eq!(ids("state=failed,succeeded&to=2026-01-03"), [bad, good]);
    assert_eq!(ids("trigger=manual&from=2026-01-02"), [caller, bad]);
    assert_eq!(ids("trigger=parent"), [caller + 1]);
    assert!(ids("trigger=schedule").is_empty());
    for (query, cause) in
        [("state=failed,lost", "`lost`"), ("trigger=cron", "`cron`"), ("from=soon", "`from`")]
    {
        assert_contains!(&home.get(format!("/runs?{query}")).refused(400), cause);
    }
}

#[test]
fn a_log_is_cut_at_its_length() {
    let Server { api, .. } = &Server::start();
    let run = api.wait(api.launch(saying("w", "abcdef"))).id;
    let part = |query| api.get(format!("/runs/{run}/log?task=say&{query}")).send().text();
    let queries = ["length=2", "offset=2&length=3&follow=true", "offset=4&length=99", "length=0"];
    assert_eq!(queries.map(part), ["ab", "cde", "ef\n", ""]);
}
