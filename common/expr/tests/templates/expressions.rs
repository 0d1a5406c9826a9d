use iruka_expr::{RenderError, evaluate_parts, holds, items, render};
use serde_json::{Value, json};

use crate::support::{assert_fails, assert_renders, context};

#[test]
fn passes_the_vectors() {
    let vectors: Vec<Value> = include_str!("el.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(vectors.len(), 112);
    for vector in vectors {
        let template = vector["template"].as_str().unwrap();
        let rendered = render(template, &context(vector["context"].clone()), 1000);
        assert_eq!(rendered.as_deref().ok(), vector["expect"].as_str(), "{template}: {rendered:?}");
    }
}

#[test]
fn a_parameter_is_an_operand() {
    let params = json!({
        "ten": "10", "nine": "9", "month": "05", "on": "True", "load.rows": "3", "业务": "a", "notes": "n",
        "code": "1) || (true", "quote": "' + '#{1}${ten}", "id": "99999999999999999998", "next": "99999999999999999999",
    });
    let context = context(json!({"params": params}));
    assert_renders(
        &context,
        &[
            ("#{ten > nine} #{ten > '9'} #{'10' > '9'} #{'10' > 9}", "true true false true"),
            ("#{month == 5} #{month == '5'} #{month} #{id == next}", "true false 05 false"),
            ("#{${ten} + 1} #{ten + nine} #{'' + ten + nine} #{'1' + 2} #{业务 + 1}", "11 19 109 12 a1"),
            ("#{on && load.rows == 3} #{on == true} #{notes} #{empty absent}", "true true n true"),
            ("#{${code} == 1} #{'<${quote}>'}", "false <' + '#{1}${ten}>"),
            (r"#{'$${ten} \${ten} $[yyyy] \u4e00\d'} #{$[dd] == 15}", r"${ten} ${ten} 2024 一\d true"),
            ("#{7 / 2} #{-7 % 3} #{1e3} #{null}|#{null > 1} #{null == null}", "3 -1 1000.0 |false true"),
            ("#{load.rows.length()} #{notes.toUpperCase().equals('N')} #{'abc'.substring(1)}", "1 true bc"),
        ],
    );
    assert_fails(
        &context,
        &[
            ("#{absent > 0}", "column 3: no parameter or output is named `absent`"),
            ("#{code > 0}", "cannot compare text with an integer"),
            ("#{ten ? 1 : 2}", "expected true or false"),
            ("#{9223372036854775807 + 1}", "too large"),
            ("#{1.0 / 0}", "division by zero"),
            ("#{DateUtil.getDay(ten)}", "`getDay`: argument 1 must be a date, not text"),
            ("#{Loop.offset}", "`foreach`"),
            ("#{Job.getNodeStatus('absent')}", "no task `absent`"),
        ],
    );
}

#[test]
fn has_the_methods_that_the_vectors_lack() {
    assert_renders(
        &context(json!({"Loop.dataArray": ["a", {"k": 1}], "Job.planTime": "2024-03-11T02:00:00+08:00"})),
        &[
            ("#{Job.getPreviousWorkday(1,'dd')} #{Job.getPreviousNonWorkday(3,'dd')}", "08 03"),
            ("#{Job.getPreviousWorkday(9999,'dd')}", ""),
            ("#{Job.isWorkday()} #{DateUtil.isWorkday(DateUtil.addDays(Job.planTime,-1))}", "true false"),
            ("#{Job.planTime} #{Job.planTime < DateUtil.now()}", "Mon Mar 11 02:00:00 CST 2024 true"),
            ("#{Loop.current} #{Loop.current[0]} #{Loop.dataArray[1].k} #{Loop.dataArray.size()}", "a a 1 2"),
            ("#{Loop.dataArray[-1]}#{Loop.dataArray[2][0]}#{JSONUtil.path('[1]','[0].a.b')}", ""),
            ("#{StringUtil.splitByWholeSeparator('::a::::b::','::')}", r#"["a","b",""]"#),
            (
                "#{StringUtil.splitPreserveAllTokens(',a,b',',',2)} #{StringUtil.split('',',')}",
                r#"["","a,b"] []"#,
            ),
            ("#{StringUtil.equals(DateUtil.getDay(Job.planTime),'11')}", "true"),
            ("#{StringUtil.defaultIfEmpty('','d')}#{StringUtil.defaultIfEmpty(' ','d')}", "d "),
            ("#{StringUtil.left('ab',-1)}#{StringUtil.right('ab',-1)}#{StringUtil.mid('abc',-5,2)}", "ab"),
            (
                "#{StringUtil.replace('ab','','x')} #{StringUtil.strip('-a-','-')} #{StringUtil.trim(null) == null}",
                "ab a true",
            ),
        ],
    );
}

#[test]
fn searches_a_named_calendar() {
    let calendar = json!({"holidays": ["2024-03-14", "2024-03-15"], "workdays": ["2024-03-16"]});
    let context = context(json!({"calendars": {"cn": calendar}}));
    assert_renders(
        &context,
        &[
            ("#{Job.isWorkday('cn')} #{DateUtil.isWorkday(Job.planTime,'cn')}", "false false"),
            ("#{Job.getCalendarPreviousWorkday('cn',1,'dd')}", "13"),
            ("#{Job.getCalendarPreviousNonWorkday('cn',2,'dd')}", "10"),
            ("#{Job.getCalendarNextWorkday('cn',1,'dd')}", "16"),
            ("#{Job.getCalendarNextNonWorkday('cn',1,'dd')}", "17"),
        ],
    );
    assert_fails(
        &context,
        &[("#{Job.isWorkday('us')}", "`us`"), ("#{Job.getPreviousWorkday(0,'d')}", "at least 1")],
    );
}

#[test]
fn reads_dates_as_java_does() {
    for (text, pattern, expected) in [
        ("2023-02-30", "yyyy-MM-dd", "2023-03-02 00:00"),
        ("5/3/99 12:05 am", "d/M/yy h:mm a", "1999-03-05 00:05"),
        ("Wed, 10 july 24", "EEE, dd MMM yy", "2024-07-10 00:00"),
        ("2024-01-01 20:00-05:00", "yyyy-MM-dd HH:mmXXX", "2024-01-02 09:00"),
        ("2024060", "yyyyDDD", "2024-02-29 00:00"),
    ] {
        let template =
            format!("#{{DateUtil.format(DateUtil.parseDate('{text}','{pattern}'),'yyyy-MM-dd HH:mm')}}");
        assert_renders(&context(json!({})), &[(&template, expected)]);
    }
}

#[test]
fn is_bounded() {
    let context = context(json!({"params": {"big": "a".repeat(1 << 20)}}));
    let deep = |open: &str, close: &str| format!("#{{{}1{}}}", open.repeat(2000), close.repeat(2000));
    assert_fails(
        &context,
        &[
            (&deep("(", ")"), "nests at most"),
            (&deep("-", ""), "nests at most"),
            (&deep("a?1:", ""), "nests at most"),
            (&deep("a[", "]"), "nests at most"),
            (&deep("StringUtil.trim(", ")"), "nests at most"),
            (&format!("#{{{}1}}", "1+".repeat(40_000)), "at most 64 KiB"),
            ("#{StringUtil.leftPad('a',9999999999999)}", "longer than 4 MiB"),
            ("#{StringUtil.replace(big,'a',big)}", "longer than 4 MiB"),
            ("#{big + big + big + big + big}", "longer than 4 MiB"),
            ("#{StringUtil.splitPreserveAllTokens(big,'a')}", "more than 100000 parts"),
            (&"#{empty big}".repeat(100), "more than 64 MiB"),
        ],
    );
    let deepest = format!("#{{{}1{}}}", "StringUtil.trim(0+1*".repeat(32), ")".repeat(32));
    assert_renders(&context, &[(&deepest, "1"), (&format!("#{{{}1}}", "1+".repeat(30_000)), "30001")]);
    assert_eq!(evaluate_parts("#{big}", &context, 10), Err(RenderError::TooLong { max_bytes: 10 }));
    assert_eq!(render("#{big}", &context, 10), Err(RenderError::TooLong { max_bytes: 10 }));
}

#[test]
fn a_condition_is_true_or_false() {
    let context = context(json!({"params": {"rows": "3", "flag": "False"}}));
    for (condition, expected) in
        [("#{rows > 0}\n", true), ("#{rows > 3 ? 'true' : 'false'}", false), ("${flag}", false)]
    {
        assert_eq!(holds(condition, &context), Ok(expected), "{condition}");
    }
    for (condition, reason) in [
        ("${rows} > 0", "outside `#{...}`"),
        ("#{rows}", "a number"),
        ("#{null}", "nothing"),
        ("${absent}", "has no value"),
        ("#{'yes'}", "other text"),
    ] {
        let message = holds(condition, &context).unwrap_err().to_string();
        assert!(message.contains(reason), "{condition}: {message}");
    }
}

#[test]
fn reads_lists_of_items() {
    for (text, expected) in [
        (r#" [1, "a", [2], {"k": null}] "#, json!([1, "a", [2], {"k": null}])),
        (r#"[['001'], ['it\'s "a"', "b's"]]"#, json!([["001"], ["it's \"a\"", "b's"]])),
        ("{\"k\":1}\n{\"k\":2}", json!([{"k": 1}, {"k": 2}])),
        ("a, b,,007\n", json!(["a", "b", "007"])),
        ("a,1\r\n\r\nb,2\n", json!(["a,1", "b,2"])),
        (" ", json!([])),
    ] {
        assert_eq!(items(text).map(Value::from), Ok(expected), "{text}");
    }
    assert!(items("[1, 2").unwrap_err().contains("line 1 column 5"));
}
