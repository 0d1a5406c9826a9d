use iruka_model::RunId;
use iruka_model::attempt::Ending;
use iruka_model::command::{Command, Decision};
use iruka_model::spec::Join;
use iruka_model::workspace::WorkspaceUpdate;

use crate::driver::Driver;

#[test]
fn a_false_condition_skips_what_only_it_leads_to_and_a_join_below_runs() {
    let mut driver = Driver::running(
        r##"{a: {echo: x}, yes: {after: [{task: a, if: "#{rows > 0}"}]}, no: {after: [{task: a, if: "#{rows == 0}"}]},
  below: {after: [no]}, join: {after: [yes, below]}}"##,
    );
    driver.finish("a", Ending::Succeeded, &[("rows", "12")]);
    assert_eq!(
        driver.states(),
        "succeeded: a succeeded, yes succeeded, no skipped, below skipped, join succeeded"
    );
}

#[test]
fn skip_next_skips_one_task_alone() {
    let driver = Driver::running(
        r##"{a: {}, b: {after: [{task: a, if: "#{false}", else: skip_next}]}, c: {after: [b]}}"##,
    );
    assert_eq!(driver.states(), "succeeded: a succeeded, b skipped, c succeeded");
}

#[test]
fn conditions_combine_by_the_task_or_else_by_the_workspace() {
    let edges = r##"after: [{task: a, if: "#{true}"}, {task: b, if: "#{false}"}]"##;
    let text =
        format!("name: w\ntasks: {{a: {{}}, b: {{}}, usual: {{{edges}}}, own: {{join: any, {edges}}}}}");
    for (join, usual) in [(Join::Any, "succeeded"), (Join::All, "skipped")] {
        let mut driver = Driver::new();
        let update = WorkspaceUpdate { join: Some(join), ..WorkspaceUpdate::default() };
        driver.command(Command::UpdateWorkspace("default".into(), update)).unwrap();
        driver.start(&text, &[]);
        assert_eq!(
            driver.states(),
            format!("succeeded: a succeeded, b succeeded, usual {usual}, own succeeded")
        );
    }
}

#[test]
fn a_condition_that_cannot_be_evaluated_fails_its_task() {
    let driver = Driver::running(r##"{a: {}, b: {after: [{task: a, if: "#{1 + 1}"}]}}"##);
    assert_eq!(driver.states(), "failed: a succeeded, b failed");
    assert!(driver.task("b").reason.unwrap().starts_with("the condition after `a`"));
}

#[test]
fn a_clean_up_task_hides_no_failure() {
    let tasks =
        "{a: {echo: x}, tell: {after: [{task: a, on: failure}]}, tidy: {after: [{task: a, on: done}]}}";
    let mut driver = Driver::running(tasks);
    driver.fail("a");
    assert_eq!(driver.states(), "failed: a failed, tell succeeded, tidy succeeded");

    driver.retry().unwrap();
    driver.succeed("a");
    assert_eq!(driver.states(), "succeeded: a succeeded, tell skipped, tidy succeeded");
}

#[test]
fn a_failure_that_a_condition_task_reads_is_handled() {
    let mut driver = Driver::running(
        "{a: {echo: x}, ask: {condition: {when: {task: a}, then: [go], else: [mend]}}, go: {}, mend: {}}",
    );
    driver.fail("a");
    assert_eq!(driver.states(), "succeeded: a failed, ask succeeded, go skipped, mend succeeded");
}

#[test]
fn branches_meet_again_whichever_is_taken() {
    let text = r##"{name: w, tasks: {pick: {switch: {cases: [{if: "#{state == 'good'}", then: [x]}], default: [repair]}},
  repair: {}, x: {after: [repair]}, y: {after: [x]}}}"##;
    for (state, repair) in [("good", "skipped"), ("bad", "succeeded")] {
        let mut driver = Driver::new();
        driver.start(text, &[("state", state)]);
        assert_eq!(
            driver.states(),
            format!("succeeded: pick succeeded, repair {repair}, x succeeded, y succeeded")
        );
    }
}

#[test]
fn a_switch_that_ends_without_choosing_takes_no_branch() {
    let switch = r##"switch: {cases: [{if: "#{1 + 1}", then: [x]}], default: [y]}"##;
    for (keys, state) in [("enabled: false", "skipped"), ("on_failure: ignore", "failed")] {
        let driver = Driver::running(&format!("{{pick: {{{keys}, {switch}}}, x: {{}}, y: {{}}}}"));
        assert_eq!(driver.states(), format!("succeeded: pick {state}, x skipped, y skipped"));
    }
}

#[test]
fn a_condition_task_that_was_marked_has_read_no_failure() {
    let mut driver =
        Driver::running("{a: {echo: x}, ask: {condition: {when: {task: a}, then: [go]}}, go: {}}");
    let mark = Command::Decide {
        run: RunId(1),
        task: "ask".into(),
        decision: Decision::Succeed,
        comment: String::new(),
    };
    driver.command(mark).unwrap();
    driver.fail("a");
    assert_eq!(driver.states(), "failed: a failed, ask succeeded, go skipped");
}
