use iruka_model::command::digest;
use iruka_model::file::to_yaml;
use iruka_model::spec::{Task, TaskKind, TaskSettings, Workflow};
use iruka_model::validate::check_name;
use iruka_model::{Duration, Name, ValidWorkflow};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use proptest::{collection, option, sample};

use crate::read_one;

#[test]
fn an_export_looks_as_a_person_would_write_it() {
    let yaml = format!(
        "name: 订单
params:
  day: $[yyyy-MM-dd-1]
  shop: \"010\"
tasks:
  start: {{}}
  extract:
    retries: 2
    timeout: 1h30m
    shell: |
      ./extract.sh ${{day}}
      echo done
  load:
    after: [start, extract]
    shell: ./load{}
",
        " --flag".repeat(30)
    );
    assert_eq!(to_yaml(&read_one(&yaml)), yaml);
}

/// Pieces that mean something to YAML, set side by side.
fn hostile() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let pieces = sample::select(&[
        "a", "名", "😀", " ", "  ", "\n", "\n", "\n\n", "\r", "\r\n", "\t", "#", " #", "#{x}", ":", ": ", "-", "- ",
        "?", ",", "[", "]", "{", "}", "&", "*", "!", "|", ">", "'", "\"", "\\", "%", "@", "`", "~", "<<", "=",
        "---", "...", "null", "no", "true", "010", "1.10", ".inf", "2026-01-15", "\u{1}", "\u{1b}", "\u{7f}",
        "\u{85}", "\u{9f}", "\u{a0}", "\u{2028}", "\u{3000}", "\u{feff}", "\u{fffe}", "\u{ffff}",
    ]);
    let piece = prop_oneof![30 => pieces.prop_map(String::from), 1 => Just("long text ".repeat(15))];
    collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

fn name(what: &'static str) -> impl Strategy<Value = Name> {
    hostile().prop_map(move |text| if check_name(what, &text).is_ok() { text.into() } else { "plain".into() })
}

fn task() -> impl Strategy<Value = Task> {
    let settings =
        (option::of(1.0..100.0), option::of(0..1_000_000_000_u64), option::of(name("worker group")))
            .prop_map(|(retry_backoff, millis, worker_group)| TaskSettings {
                retry_backoff,
                timeout: millis.map(Duration::from_millis),
                worker_group,
                ..TaskSettings::default()
            });
    let env = collection::vec(("(null|no|Y|_1|e1)", hostile()), 0..3);
    (option::of(hostile()), option::of(hostile()), env, settings).prop_map(
        |(description, script, env, settings)| Task {
            description,
            env: env.into_iter().collect(),
            settings,
            kind: script.map(TaskKind::Shell),
            ..Task::default()
        },
    )
}

fn workflow() -> impl Strategy<Value = Workflow> {
    (name("workflow"), option::of(hostile()), collection::vec((name("task"), task()), 1..6)).prop_map(
        |(name, description, tasks)| {
            let mut spec =
                Workflow { name, description, tasks: tasks.into_iter().collect(), ..Workflow::default() };
            let names: Vec<_> = spec.tasks.keys().cloned().collect();
            for (index, task) in spec.tasks.values_mut().enumerate() {
                task.after = names[..index].to_vec();
            }
            ValidWorkflow::new(spec).unwrap().into_spec()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_workflow_reads_back_from_yaml_and_json(workflow in workflow()) {
        for text in [to_yaml(&workflow), serde_json::to_string(&[&workflow]).unwrap()] {
            let read = read_one(&text);
            prop_assert_eq!(&*read, &workflow, "{}", text);
            prop_assert_eq!(digest(&*read), digest(&workflow));
        }
    }

    #[test]
    fn a_damaged_file_never_panics(workflow in workflow(), at: sample::Index, damage in hostile()) {
        for mut text in [to_yaml(&workflow), serde_json::to_string_pretty(&workflow).unwrap()] {
            text.insert_str(text.floor_char_boundary(at.index(text.len())), &damage);
            let outcome = crate::outcome(&[("f", text.as_bytes())], None);
            prop_assert!(!outcome.is_empty() && outcome.iter().all(|line| !line.ends_with(": ")));
        }
    }
}
