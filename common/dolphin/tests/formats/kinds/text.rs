use iruka_dolphin::text::{literal, source, template};
use iruka_expr::Sample;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// On 1 January 1970, with `x` set to `X`.
fn render(template: &str) -> String {
    let mut sample = Sample::default();
    sample.params.insert("x".into(), "X".into());
    iruka_expr::render(template, &sample.context(jiff::Timestamp::UNIX_EPOCH).unwrap(), usize::MAX).unwrap()
}

fn texts() -> impl Strategy<Value = String> {
    let parts = vec![
        "$",
        "#",
        "!",
        "{",
        "}",
        "[",
        "]",
        "\\",
        "x",
        "'",
        " ",
        "é",
        "${x}",
        "!{x}",
        "#{x}",
        "${v",
        "$[yyyy]",
        "{setValue(",
    ];
    prop::collection::vec(prop::sample::select(parts), 0..10).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn escaping_keeps_any_text(text in texts()) {
        prop_assert_eq!(render(&literal(&text)), text);
    }

    #[test]
    fn only_parameters_and_macros_are_replaced(text in texts()) {
        prop_assert_eq!(render(&template(&text)), text.replace("$[yyyy]", "1970").replace("${x}", "X"));
    }

    #[test]
    fn a_text_is_written_back_as_it_was(text in texts()) {
        prop_assert_eq!(source(&template(&text)), text);
    }
}

#[test]
fn only_what_a_template_would_read_is_escaped() {
    for (text, expected) in [
        (
            "${{x}} $[1+2] ${v##{*} ${v:-1} #{setValue(a=1)}",
            "${{x}} $[1+2] ${v##{*} ${v:-1} #{setValue(a=1)}",
        ),
        ("#{a} !{b} $[no_such(a)] ${secret.key}", "##{a} !!{b} $$[no_such(a)] $${secret.key}"),
        ("a\r\n$[yyyyMMdd-${x}]", "a\n$[yyyyMMdd-${x}]"),
    ] {
        assert_eq!(template(text), expected);
    }
}
