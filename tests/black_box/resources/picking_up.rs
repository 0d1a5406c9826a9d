//! `iruka apply` and the files beside workflows.

use std::os::unix::fs::symlink;

use iruka_tests::{Server, assert_contains};

use super::listed;

fn naming(name: &str, resources: &str) -> String {
    format!("name: {name}\ntasks:\n  a: {{shell: ls, resources: [{resources}]}}\n")
}

#[test]
fn apply_uploads_what_has_changed_and_takes_no_resource_for_a_workflow() {
    let server = Server::start();
    let (api, sandbox) = (&server.api, &server.sandbox);
    sandbox.write("flows/a.yaml", naming("a", "conf, job.py") + "workspace: fresh\n");
    sandbox.write("flows/job.py", "one");
    sandbox.write("flows/conf/job.json", "{\"rows\": ${rows}");
    sandbox.write("flows/conf/inner.yaml", naming("inner", "job.json"));
    sandbox.write("flows/conf/.env", "hidden");
    let dry = server.iruka("apply flows --dry-run").succeeds();
    assert_contains!(dry.rows().join("\n"), "created fresh/job.py version 1 of a resource");
    assert_eq!(dry.stderr, "This was a dry run: nothing has changed.\n");
    assert_eq!(server.iruka("apply flows").succeeds().stderr, "");
    assert_eq!(listed(api, "fresh"), ["conf/inner.yaml 1", "conf/job.json 1", "job.py 1"]);
    assert_eq!(server.iruka("apply flows").succeeds().rows(), ["unchanged fresh/a version 1"]);

    sandbox.write("flows/job.py", "two");
    sandbox.write("flows/refused.yaml", "{name: refused, tasks: {a: {echo: a, pool: absent}}}");
    server.iruka("apply flows").exits_with(2);
    std::fs::remove_file(sandbox.path("flows/refused.yaml")).unwrap();
    std::fs::remove_file(sandbox.path("flows/conf/inner.yaml")).unwrap();
    server.iruka("apply flows --prune --dry-run").succeeds();
    assert_eq!(listed(api, "fresh"), ["conf/inner.yaml 1", "conf/job.json 1", "job.py 1"]);
    assert_contains!(
        server.iruka("apply flows").succeeds().stderr,
        "conf/inner.yaml is no longer in its folder"
    );
    server.iruka("apply flows --prune -w fresh").succeeds();
    assert_eq!(listed(api, "fresh"), ["conf/job.json 1", "job.py 2"]);
}

#[test]
fn two_files_for_one_path_and_links_that_lead_away_are_refused() {
    let server = Server::start();
    let (api, sandbox) = (&server.api, &server.sandbox);
    for name in ["a", "b"] {
        sandbox.write(&format!("flows/{name}/flow.yaml"), naming(name, "lib"));
        sandbox.write(&format!("flows/{name}/lib/util.py"), name);
    }
    let refusal = || server.iruka("apply flows").exits_with(2).stderr;
    assert_contains!(
        refusal(),
        "a/lib/util.py and ",
        "b/lib/util.py would both be the resource `lib/util.py`"
    );
    sandbox.write("flows/b/lib/util.py", "a");
    sandbox.write("flows/b/lib/more.py", "b");
    assert_contains!(refusal(), "would both be the resource `lib`");

    std::fs::remove_file(sandbox.path("flows/b/lib/more.py")).unwrap();
    sandbox.write("private/key", "not to be uploaded");
    for (target, link) in [("private/key", "flows/a/lib/key"), ("private", "flows/a/lib/folder")] {
        symlink(sandbox.path(target), sandbox.path(link)).unwrap();
        assert_contains!(refusal(), link, "a link leads out of");
        std::fs::remove_file(sandbox.path(link)).unwrap();
    }
    assert!(listed(api, "default").is_empty());
    for name in ["a", "b"] {
        symlink("util.py", sandbox.path(format!("flows/{name}/lib/alias.py"))).unwrap();
    }
    server.iruka("apply flows").succeeds();
    assert_eq!(listed(api, "default"), ["lib/alias.py 1", "lib/util.py 1"]);
}
