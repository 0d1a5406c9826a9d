use iruka_expr::{check, references, render, tasks_read};
use proptest::prelude::*;
use serde_json::json;

use crate::support::{context, joined, sample};

/// The template has one finding, at the `§`.
#[track_caller]
fn assert_finds(marked: &str, is_warning: bool, expected: &str) {
    let findings = check(&marked.replace('§', ""));
    let [finding] = &findings[..] else { panic!("{marked}: {findings:?}") };
    assert!(finding.message.contains(expected), "{marked}: {finding:?}");
    assert_eq!((Some(finding.offset), finding.is_warning), (marked.find('§'), is_warning), "{marked}");
}

#[test]
fn points_at_a_mistake() {
    for (marked, expected) in [
        ("日 #{DateUtil.§addDay(Job.planTime,1)}", "did you mean `addDays`?"),
        ("#{§DateUtils.now()}", "did you mean `DateUtil`?"),
        ("#{§job.planTime}", "did you mean `Job`?"),
        ("#{§getDay(Job.planTime)}", "did you mean `DateUtil.getDay`?"),
        ("#{Job.§plantime}", "did you mean `planTime`?"),
        ("#{Job.§name()}", "property"),
        ("#{DateUtil.§now}", "method"),
        ("#{DateUtil.§addDays(Job.planTime)}", "takes 2 arguments, not 1"),
        ("#{a.§substring()}", "takes 1 to 2 arguments, not 0"),
        ("#{a.§lenght()}", "did you mean `length`?"),
        ("#{§OBSUtil.isExistOBSPath('a')}", "Huawei Cloud"),
        ("#{Job.getPlanTime(§'yyyy-MM-ddTHH')}", "write `'T'`"),
        ("#{a §= 1}", "`==`"),
        ("#{(1 §}", "expected `)`"),
        ("a §#{'}", "not closed"),
    ] {
        assert_finds(marked, false, expected);
    }
}

#[test]
fn warns_of_a_trap_with_the_right_form() {
    for (marked, expected) in [
        ("a §$[yyyy-MM-01]", "`$[yyyy-MM]-01` or `$[month_begin(yyyy-MM-dd,0)]`"),
        ("§$[yyyyMM-1]", "`$[add_months(yyyyMM,-1)]`"),
        ("§$[yyyy-1]", "`$[add_months(yyyy,-12)]`"),
        ("§$[yyyyMMdd-1+2]", "`-1` is copied as text"),
        ("§$[yyyyMMdd - 1]", "`$[yyyyMMdd-1]`"),
        ("§$[YYYY-MM-DD]", "`yyyy-MM-dd`"),
        ("§$[yyyymmdd-1]", "`yyyyMMdd`"),
        ("§$[add_months(yyyy-MM-dd hh:MM:SS,1)]", "`yyyy-MM-dd HH:mm:ss`"),
        ("#{Job.getYesterday(§'YYYYMMdd')}", "`yyyyMMdd`"),
    ] {
        assert_finds(marked, true, expected);
    }
    let sound = "$[yyyy-MM-dd-1] $[yyyyMM-1*1] $[YYYYww] $[hh:mm a] $[mm] $[HH:mm dd/MM] $[yyyy-01-dd] \
                 $[yyyy-MM-dd 00:00:00] #{job.name.length()} #{Log.rows}";
    assert!(check(sound).is_empty(), "{:?}", check(sound));
}

#[test]
fn lists_what_a_template_reads() {
    let template = "${a} #{b.c > ${d-e} ? '${f}' : g.trim()[h] + Job.getParam('i') + Env.get('no')} ##{no} \
                    #{Job.getNodeStatus('x') + Job.getNodeOutput(\"y\") + Job.getNodeOutput(j)}";
    assert_eq!(references(template).collect::<Vec<_>>(), ["a", "b.c", "d-e", "f", "g", "h", "i", "j"]);
    assert_eq!(tasks_read(template), ["x", "y"]);
}

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "#{", "}", "$[", "]", "${x}", "$", "#", "(", ")", "[", ",", ".", "'", "\"", "\\", "\\u", " ", "\n", "?", ":", "+", "-",
    "*", "/", "==", "<", "!", "empty ", "0", "1", "1e", "9223372036854775807", "x", "é", "🐬", "null", "yyyy", "MM", "S",
    "Job.planTime", "Loop.current", "StringUtil.", "trim", "timestamp(", "add_months(", "year_week(",
];

#[test]
fn a_jumble_is_refused_or_rendered_and_check_agrees() {
    let context = context(json!({"params": {"x": "1"}, "Loop.dataArray": [1]}));
    let wrappers =
        prop::sample::select(&[("", ""), ("#{", "}"), ("#{'", "'}"), ("$[yyyy", "]"), ("$[", ")]")][..]);
    let (mut rendered, mut refused) = (0, 0);
    for (jumble, (open, close)) in sample((joined(TOKENS, 7), wrappers), 20_000) {
        let template = format!("{open}{jumble}{close}");
        let findings = check(&template);
        assert!(findings.iter().all(|finding| template.is_char_boundary(finding.offset)), "{template}");
        assert!(references(&template).all(|name| template.contains(name)), "{template}");
        if render(&template, &context, 1000).is_ok() {
            assert!(findings.iter().all(|finding| finding.is_warning), "{template}");
            rendered += 1;
        } else {
            refused += 1;
        }
    }
    assert!(rendered > 2000 && refused > 2000, "{rendered} rendered, {refused} refused");
}

#[test]
fn no_method_panics_on_odd_arguments() {
    let methods = "StringUtil.split StringUtil.splitPreserveAllTokens StringUtil.splitByWholeSeparator \
        StringUtil.join StringUtil.substring StringUtil.left StringUtil.right StringUtil.mid StringUtil.leftPad \
        StringUtil.replace StringUtil.substringBetween StringUtil.lastIndexOf StringUtil.equalsAny \
        StringUtil.defaultIfBlank DateUtil.format DateUtil.parseDate DateUtil.addMonths DateUtil.addMinutes \
        DateUtil.isWorkday JSONUtil.path JSONUtil.toString Job.getCalendarNextWorkday";
    let values = "null '' 'a🐬' 'yyMMddHHmmssSSSZ' 'YwWFDuzX' '[1]' 0 -1 2 2147483647 9223372036854775807 \
        (-9223372036854775807-1) 1.5 true Job.planTime DateUtil.parseDate('99991229','yyyyMMdd') JSONUtil.parse('[1]')";
    let any_of = |words: &'static str| prop::sample::select(words.split_whitespace().collect::<Vec<_>>());
    let context = context(json!({}));
    let calls = sample((any_of(methods), prop::collection::vec(any_of(values), 1..4)), 20_000);
    let rendered = calls.iter().filter(|(method, arguments)| {
        render(&format!("#{{{method}({})}}", arguments.join(",")), &context, 1000).is_ok()
    });
    assert!(rendered.count() > 2000);
}

/// Each of these would take hours if any part of it were read once for every other part.
#[test]
fn copes_with_long_repetitive_templates() {
    for (unit, findings) in [
        ("#{", 1),
        ("$[", 0),
        ("$[${a}", 0),
        ("#{'", 1),
        ("#{1}", 0),
        ("$[dd]", 0),
        ("]#{setValue(", 0),
        ("a#{+}", 100_000),
    ] {
        assert_eq!(check(&unit.repeat(100_000)).len(), findings, "{unit}");
    }
}
