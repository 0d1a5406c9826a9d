use iruka_expr::{evaluate_parts, references, render_bash, render_python};
use serde_json::json;

use crate::support::{assert_fails, assert_renders, context, with_computed};

#[test]
fn gives_what_dolphinscheduler_gives() {
    assert_renders(
        &context(json!({"zone": "UTC"})),
        &[
            ("$[yyyyMMdd] $[yyyy-MM-dd HH:mm:ss]", "20240315 2024-03-15 10:30:00"),
            ("$[yyyy-MM-dd-1] $[yyyyMMdd+7*2]", "2024-03-14 20240329"),
            ("$[HHmmss-1/24] $[HHmmss+25/24/60]", "093000 105500"),
            ("$[yyyy-MM-01] $[yyyyMM-1] $[yyyyMMdd-1+2]", "2024-03 202403 20240317-1"),
            ("$[add_months(yyyyMMdd,-1)] $[add_months(yyyyMMdd,12*1)]", "20240215 20250315"),
            ("$[month_begin(yyyyMMdd,0)] $[month_begin(yyyyMMdd,-1)]", "20240301 20240229"),
            ("$[month_end(yyyyMMdd,-1)] $[week_begin(yyyyMMdd,1)]", "20240330 20240312"),
            ("$[week_end(yyyyMMdd,0)] $[week_end(HH:mm, +1)]", "20240317 10:30"),
            ("$[timestamp(yyyyMMddHHmmss)] $[timestamp(yyyyMMddHHmmss-1)]", "1710498600 1710412200"),
            ("$[timestamp(month_begin(yyyyMMdd000000,0))]", "1709251200"),
            ("$[this_day(yyyy-MM-dd)] $[last_day(yyyy-MM-dd)]", "2024-03-15 2024-03-14"),
            ("$[month_first_day(yyyy-MM-dd,-1)] $[month_last_day(yyyy-MM-dd,-1)]", "2024-02-01 2024-02-29"),
            ("$[week_first_day(yyyy-MM-dd,-1)] $[week_last_day(yyyy-MM-dd,-1)]", "2024-03-04 2024-03-10"),
            ("$[month_last_day(dd)] $[year_week(yyyy-MM-dd)] $[year_week(yyyyMMdd,5)]", "31 2024-11 202412"),
            (
                "$['dt='yyyy/M/d] $[d] $[Q] $[uuuu SSSSSS] $[yyyy-MM'-01']",
                "dt=2024/3/15 15 1 2024 000000 2024-03-01",
            ),
            (
                "${system.biz.date} ${system.biz.curdate} ${system.datetime}",
                "20240314 20240315 20240315103000",
            ),
            ("${system.workflow.definition.name} ${system.project.name}", "sample default"),
        ],
    );
}

#[test]
fn follows_the_calendar_of_the_zone() {
    let in_new_york = |time| context(json!({"zone": "America/New_York", "Job.planTime": time}));
    assert_renders(
        &in_new_york("2024-03-11T00:30:00-04:00"),
        &[("$[MMdd HHmm-1] ${system.biz.date} $[MMdd HHmm-23/24]", "0310 0030 20240310 0310 0030")],
    );
    assert_renders(
        &in_new_york("2024-11-03T01:30:00-05:00"),
        &[("$[timestamp(yyyyMMddHHmmss)]", "1730615400")],
    );
    assert_renders(&in_new_york("2024-12-30T12:00:00Z"), &[("$[year_week(yyyy-MM-dd)]", "2025-01")]);
}

#[test]
fn takes_a_parameter_as_a_number_only() {
    let context = context(json!({"params": {"n": "-2", "back-by": "1", "sum": "1+1"}}));
    let template = "$[MMdd+${n}] $[MMdd-${back-by}] $[add_months(MM,${n}*2)]";
    assert_renders(&context, &[(template, "0313 0314 11")]);
    assert_eq!(references(template).collect::<Vec<_>>(), ["n", "back-by", "n"]);
    assert_fails(&context, &[("$[MMdd-${sum}]", "expected a number"), ("$[MMdd-${none}]", "`none`")]);
}

#[test]
fn explains_a_bad_macro() {
    assert_fails(
        &context(json!({})),
        &[
            (
                "a\n é $[add_month(yyyy,1)]",
                "line 2, column 4: there is no macro function `add_month`; did you mean `add_months`?",
            ),
            ("$[month_begin(yyyyMMdd)]", "`$[month_begin(yyyyMMdd,0)]`"),
            ("$[last_day(yyyyMMdd,1)]", "takes only a pattern"),
            ("$[yyyy-MM-ddTHH]", "write `'T'`"),
            ("$[yyyymmddhh24miss]", "`HHmmss`"),
            ("$[yyyy-MM-01 00:00:00]", "write `'-01 00:00:00'`"),
            ("$[yyyyMMdd-1/0]", "division by zero"),
            ("$[yyyyMMdd+99999999]", "out of range"),
            ("$[timestamp(yyyyMMdd)]", "yyyyMMddHHmmss"),
            ("$[year_week(yyyyMMdd,8)]", "from 1"),
        ],
    );
}

#[test]
fn leaves_what_only_looks_like_one() {
    let script = "$[1+2] $[i+1] $[ d + 1 ] $[sum*2] $[$d] $[(1+d)*2] $[*] $['id'] $[?(@.mm)] $[] $[yyyy \
                  ${#x} ${v#{} ${v##{} #{setValue(k=1)} ${setValue(k=1)}";
    let context = context(json!({}));
    assert_renders(&context, &[(script, script), ("$$[yyyy] ##{1 +} ###{1}", "$[yyyy] #{1 +} ##1")]);
    assert_eq!(evaluate_parts(script, &context, 100), Ok(Vec::new()));
    assert_eq!(with_computed(render_python, r##"print(f"#{number}")"##, ""), r##"print(f"#{number}")"##);
    assert_eq!(
        with_computed(render_bash, "echo '#{setValue(k=$[yyyy])}' # #{1 +\n1} $[yyyy]", ""),
        "echo '#{setValue(k=2024)}' # #{1 + 1} $[yyyy]"
    );
}
