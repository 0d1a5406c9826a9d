//! Built-in topics.

use serde_json::json;

use super::cross_workspace;

#[test]
fn a_job_triggers_one_in_another_workspace() {
    cross_workspace::show("topic: jobs", "topic: A/jobs", |workspace| {
        if workspace.name == "A" {
            workspace.put("/topics/jobs", json!({"share_read_only": ["B"]}));
        }
    });
}
