use iruka_model::file::{Source, is_plainly_no_workflow};

fn is_passed_over(text: &str) -> bool {
    is_plainly_no_workflow(&Source { path: "f", bytes: text.as_bytes() })
}

#[test]
fn other_files_are_passed_over() {
    for text in [
        r#"{"name": "web", "version": "1.0.0", "scripts": {"build": "vite"}, "tags": []}"#,
        r#"[{"name": "Li"}, {"name": "Wang"}]"#,
        "domains:\n  orders:\n    layers: [[ods_orders], [dwd_orders]]",
        "name: ci\njobs:\n  test:\n    steps:\n      - {run: make, shell: bash}",
        "bucket: !Ref other #{note}",
        "",
    ] {
        assert!(is_passed_over(text), "{text}");
    }
}

#[test]
fn what_may_be_a_workflow_is_not() {
    for text in [
        "name: w\ntasks: {a}",
        "name: w\ntaks: {a}",
        "Tasks:",
        "name: w\nsteps:\n  a: {shell: x}",
        "name: w\nsteps:\n  - {shell: x}",
        "name: w\nparams: {a: 1}",
        "other: 1\n---\n- tasks: {a}",
        "other: [1",
        "{\"other\": ",
    ] {
        assert!(!is_passed_over(text), "{text}");
    }
}
