use iruka_model::attempt::Ending;
use iruka_model::command::Refusal;

use crate::driver::{Driver, values};

#[test]
fn precedence_is_start_task_outputs_workflow() {
    let mut driver = Driver::new();
    driver.join(1, &["default"], 1);
    let text = r#"
name: w
params: {a: workflow, b: workflow, c: workflow, d: workflow, both: "${a}+${d}"}
tasks:
  first: {shell: x}
  second:
    after: [first]
    params: {a: task, b: "task over ${b}", unused: x}
    env: {BOTH: "${both}"}
    shell: echo ${a} ${b} ${c} ${d} ${HOME}
"#;
    driver.start(text, &[("a", "start")]);
    driver.finish("first", Ending::Succeeded, &[("a", "output"), ("b", "output"), ("c", "output")]);
    let expected = [
        ("a", "start"),
        ("b", "task over output"),
        ("c", "output"),
        ("d", "workflow"),
        ("both", "start+workflow"),
    ];
    assert_eq!(driver.launched[0].1.values, values(&expected));
}

#[test]
fn a_value_is_never_read_as_a_template() {
    let mut driver = Driver::new();
    driver.join(1, &["default"], 1);
    let text = r#"{name: w, params: {secret: s, copy: "<${given}>"}, tasks: {a: {echo: "${copy}"}}}"#;
    driver.start(text, &[("given", "${secret}")]);
    assert_eq!(driver.launched[0].1.values, values(&[("copy", "<${secret}>")]));
}

#[test]
fn a_clash_of_outputs_goes_by_the_graph_and_the_file_and_never_by_timing() {
    let tasks = r#"{deep: {shell: x, after: [root]}, root: {shell: x}, left: {shell: x}, right: {shell: x},
        apart: {shell: x}, join: {after: [right, left, deep]},
        read: {after: [join], echo: "${n} ${m} ${left.n} ${apart.n}"}}"#;
    for order in [["left", "right"], ["right", "left"]] {
        let mut driver = Driver::running(tasks);
        for task in ["apart", "root", "deep"] {
            driver.finish(task, Ending::Succeeded, &[("n", task), ("m", task)]);
        }
        order.into_iter().for_each(|task| driver.finish(task, Ending::Succeeded, &[("n", task)]));
        assert_eq!(driver.launched[0].1.values, values(&[("n", "right"), ("m", "deep"), ("left.n", "left")]));
    }
}

#[test]
fn a_failed_attempt_passes_on_no_outputs() {
    let mut driver = Driver::running(r#"{a: {shell: x, on_failure: ignore}, b: {after: [a], echo: "${n}"}}"#);
    driver.finish("a", Ending::Failed, &[("n", "1")]);
    assert_eq!(driver.launched[0].1.values, values(&[]));
}

#[test]
fn parameters_that_multiply_are_refused() {
    let doubling: String = (1..40).map(|n| format!(", p{n}: '${{p{0}}}${{p{0}}}'", n - 1)).collect();
    let params = format!("params: {{p0: x{doubling}}}");
    let reply = Driver::new().try_start(&format!("{{name: w, {params}, tasks: {{a: {{}}}}}}"), &[]);
    assert!(matches!(&reply, Err(Refusal::Invalid(why)) if why.contains("`p21`")), "{reply:?}");

    let driver = Driver::running(&format!("{{a: {{{params}, retries: 5, echo: '${{p39}}'}}}}"));
    assert_eq!(driver.states(), "failed: a failed");
    assert!(driver.task("a").reason.unwrap().contains("`p21`"));
}

#[test]
fn thousands_of_outputs_reach_one_task_and_one_output_reaches_thousands() {
    const BRANCHES: usize = 3000;
    let branch = |n| {
        format!(
            "t{n}: {{after: [root], echo: '${{root.x}}'}}, u{n}: {{after: [t{n}], echo: '${{x}}${{y}}'}}, "
        )
    };
    let all = |part: fn(usize) -> String| (0..BRANCHES).map(part).collect::<String>();
    let last = format!(
        "last: {{after: [{}], echo: '{}'}}",
        all(|n| format!("u{n}, ")),
        all(|n| format!("${{t{n}.x}}"))
    );
    let mut driver = Driver::running(&format!("{{root: {{shell: x}}, {}{last}}}", all(branch)));
    driver.finish("root", Ending::Succeeded, &[("x", "root"), ("y", "root")]);
    (0..BRANCHES).for_each(|n| driver.finish(&format!("t{n}"), Ending::Succeeded, &[("x", &n.to_string())]));
    for n in 0..BRANCHES {
        assert_eq!(driver.launched[0].1.values, values(&[("x", &n.to_string()), ("y", "root")]));
        driver.succeed(&format!("u{n}"));
    }
    let seen = &driver.launched[0].1.values;
    assert!((0..BRANCHES).all(|n| seen[&format!("t{n}.x")] == n.to_string()));
}

#[test]
fn a_run_has_only_so_much_room_for_outputs() {
    let tasks: String = (0..65).map(|n| format!("t{n}: {{shell: x}}, ")).collect();
    let mut driver = Driver::running(&format!("{{{tasks}}}"));
    let value = "x".repeat((1 << 20) - 1);
    (0..65).for_each(|n| driver.finish(&format!("t{n}"), Ending::Succeeded, &[("v", &value)]));
    assert_eq!(driver.task("t63").reason, None);
    assert!(driver.task("t64").reason.unwrap().contains("limit of 64 MiB"));
}
