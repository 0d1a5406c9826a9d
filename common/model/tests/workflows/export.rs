use iruka_model::ValidWorkflow;
use iruka_model::command::digest;
use iruka_model::file::to_yaml;
use iruka_model::spec::TaskKind;
use proptest::prelude::*;
use proptest::sample;
use proptest::test_runner::RngSeed;

use crate::read_one;
use crate::specs::{hostile, workflow};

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

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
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
    fn a_valid_workflow_has_one_entry_for_each_edge_and_validates_to_itself(spec in workflow()) {
        let valid = ValidWorkflow::new(spec.clone()).unwrap();
        prop_assert_eq!(&*valid, &spec);
        for task in valid.indexes() {
            let index = |name| valid.index_of(name).unwrap();
            let mut stated = Vec::from_iter(valid.task(task).after.iter().map(|edge| index(edge.task())));
            stated.sort_unstable();
            prop_assert_eq!(&stated, valid.graph().predecessors(task));
            let Some(kind) = &valid.task(task).kind else { continue };
            for target in kind.branches().into_iter().flatten() {
                prop_assert!(valid.graph().successors(task).contains(&index(target)));
            }
            if let TaskKind::Condition(condition) = kind {
                prop_assert!(condition.when.tasks().into_iter().all(|read| stated.contains(&index(read))));
            }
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
