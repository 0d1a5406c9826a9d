//! Random valid workflows, with every key and with text that is hard to write as YAML.

use iruka_model::spec::Workflow;
use iruka_model::validate::check_name;
use iruka_model::{Duration, Name, ValidWorkflow};
use proptest::prelude::*;
use proptest::{collection, option, sample};
use serde_json::{Map, Value, json};

/// Pieces that mean something to YAML, set side by side.
pub fn hostile() -> impl Strategy<Value = String> {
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

fn template() -> impl Strategy<Value = String> {
    hostile().prop_filter("it must parse", |text| iruka_expr::check(text).is_empty())
}

fn word(words: &'static [&'static str]) -> impl Strategy<Value = Option<&'static str>> {
    option::of(sample::select(words))
}

fn duration() -> impl Strategy<Value = Duration> {
    (0..1_000_000_000_u64).prop_map(Duration::from_millis)
}

fn templates() -> impl Strategy<Value = Value> {
    collection::vec(("(null|no|on|Y|_1|e1)", template()), 0..3).prop_map(Value::from_iter)
}

fn condition() -> impl Strategy<Value = &'static str> {
    sample::select(&["#{rows > 0}", "#{a == 'x: y'}", "${flag}", "true"][..])
}

fn reference() -> impl Strategy<Value = &'static str> {
    sample::select(&["other", "ods/订单 日报", "010", "null"][..])
}

fn depends() -> impl Strategy<Value = Value> {
    let leaf = (reference(), option::of(name("task")), word(&["today", "last_7_days"]), word(&["last", "any"]))
        .prop_map(|(workflow, task, period, runs)| json!({"workflow": workflow, "task": task, "period": period, "runs": runs}));
    leaf.prop_recursive(2, 6, 3, |inner| {
        (sample::select(&["all", "any"][..]), collection::vec(inner, 1..3), word(&["fail", "ignore"]))
            .prop_map(|(key, members, on_failure)| json!({key: members, "on_upstream_failure": on_failure}))
    })
}

fn items() -> impl Strategy<Value = Value> {
    let item = prop_oneof![
        template().prop_map(Value::from),
        collection::vec(template(), 0..3).prop_map(Value::from),
        templates(),
    ];
    prop_oneof![Just(json!("${days}")), collection::vec(item, 0..3).prop_map(Value::from)]
}

fn script() -> impl Strategy<Value = Value> {
    let pools = (option::of(name("worker group")), option::of(name("pool")));
    let retries = (option::of(1.0..100.0), option::of(collection::vec(1..=255, 1..3)));
    (template(), templates(), pools, retries).prop_map(|(script, env, (group, pool), (backoff, codes))| {
        json!({
            "shell": script, "env": env, "worker_group": group, "pool": pool, "retry_backoff": backoff,
            "retry_on": codes,
        })
    })
}

/// `switch` and `condition` name other tasks, so they are filled in later.
fn task() -> impl Strategy<Value = Value> {
    let kind = prop_oneof![
        Just(json!({})),
        Just(json!({"switch": null})),
        Just(json!({"condition": null})),
        script(),
        duration().prop_map(|length| json!({"sleep": length})),
        template().prop_map(|question| json!({"approval": question})),
        depends().prop_map(|depends| json!({"depends": depends})),
        reference().prop_map(|workflow| json!({"workflow": workflow})),
        (reference(), templates()).prop_map(|(name, params)| json!({"workflow": {"name": name, "params": params}})),
        (items(), reference(), templates(), option::of(1..100)).prop_map(|(items, workflow, params, parallel)| {
            json!({"foreach": {"items": items, "workflow": workflow, "params": params, "parallel": parallel}})
        }),
    ];
    (kind, option::of(hostile()), option::of(duration()), option::of(duration()), word(&["any", "all"]))
        .prop_map(|(mut task, description, timeout, delay, join)| {
            task["description"] = json!(description);
            task["timeout"] = json!(timeout);
            task["delay"] = json!(delay);
            task["join"] = json!(join);
            task
        })
}

/// An entry of `after` that still lacks its `task`.
fn guard() -> impl Strategy<Value = Value> {
    (word(&["success", "failure", "done"]), option::of(condition()), word(&["skip_all", "skip_next"]))
        .prop_map(
            |(on, condition, otherwise)| json!({"on": on, "if": condition, "else": condition.and(otherwise)}),
        )
}

fn param() -> impl Strategy<Value = Value> {
    prop_oneof![
        template().prop_map(Value::from),
        Just(json!({})),
        (template(), hostile(), option::of(hostile())).prop_map(|(default, other, description)| {
            json!({"default": default, "choices": [other, default], "description": description})
        }),
        any::<i64>()
            .prop_map(|number| json!({"type": "integer", "default": number.to_string(), "required": true})),
    ]
}

fn head() -> impl Strategy<Value = Value> {
    let schedule = sample::select(vec![
        Value::Null,
        json!({"cron": "*/5 * * * *", "missed": "latest", "missed_window": "1h", "calendar": "cn"}),
        json!({"every": "90m", "start": "2026-01-15 02:00", "end": "2030-01-01"}),
    ]);
    let params = collection::vec(("(null|on|day)", param()), 0..3).prop_map(Value::from_iter);
    let limits =
        (word(&["wait", "replace"]), option::of(1..9), option::of(duration()), any::<Option<bool>>());
    (name("workflow"), option::of(hostile()), schedule, params, limits).prop_map(
        |(name, description, schedule, params, (overlap, most, timeout, enabled))| {
            json!({
                "name": format!("{name}!"), "description": description, "schedule": schedule, "params": params,
                "overlap": overlap, "max_active_runs": most, "timeout": timeout, "enabled": enabled,
            })
        },
    )
}

pub fn workflow() -> impl Strategy<Value = Workflow> {
    let tasks = collection::vec((name("task"), task()), 1..6);
    (head(), tasks, collection::vec(option::of(guard()), 7), condition()).prop_map(
        |(mut head, tasks, guards, condition)| {
            let mut tasks: Map<_, _> =
                tasks.into_iter().map(|(name, task)| (name.to_string(), task)).collect();
            let names: Vec<_> = tasks.keys().cloned().collect();
            let mut guards = guards.into_iter().cycle();
            let mut plain_tasks = Vec::new();
            for (index, task) in tasks.values_mut().enumerate() {
                let (earlier, later) = (&names[..index], &names[index + 1..]);
                let (then, otherwise) = later.split_at(later.len() / 2);
                let edges = plain_tasks.iter().zip(&mut guards).filter_map(|(name, guard)| {
                    let mut edge = guard?;
                    edge["task"] = json!(name);
                    Some(edge)
                });
                task["after"] = edges.collect();
                if task.get("switch").is_some() {
                    task["switch"] =
                        json!({"cases": [{"if": condition, "then": then}], "default": otherwise});
                } else if task.get("condition").is_some() && index > 0 {
                    let read =
                        Value::from_iter(earlier.iter().map(|name| json!({"task": name, "is": "failed"})));
                    task["condition"] = json!({"when": {"any": read}, "then": then, "else": otherwise});
                } else {
                    task.as_object_mut().unwrap().shift_remove("condition");
                    plain_tasks.push(&names[index]);
                }
            }
            head["tasks"] = tasks.into();
            ValidWorkflow::new(serde_json::from_value(head).unwrap()).unwrap().into_spec()
        },
    )
}
