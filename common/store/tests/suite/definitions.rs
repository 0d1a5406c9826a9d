use iruka_model::WorkflowId;
use iruka_store::Store;
use iruka_store::testing::query;

use crate::{assert_same, leader, on_both, save, version, workspace};

on_both!(
    editing_one_task_of_a_thousand_writes_one_task_row,
    every_setting_reads_back,
    versions_saved_in_one_commit_read_back_whole,
    workflows_are_listed_in_pages,
);

fn chain(edit: impl Fn(usize) -> &'static str) -> String {
    let task = |n| format!("  t{n}: {{after: [t{}], shell: {}}}\n", n - 1, edit(n));
    format!("name: chain\ntasks:\n  t0: {{}}\n{}", (1..1000).map(task).collect::<String>())
}

async fn editing_one_task_of_a_thousand_writes_one_task_row(store: Store) {
    let count =
        async |rows: &str| query(&store, &format!("SELECT count(*) AS value FROM {rows}")).await.unwrap();
    let mut writer = leader(&store).await;
    let first = version(1, 1, &chain(|_| "old"));
    let edited = version(1, 2, &chain(|n| if n == 500 { "new" } else { "old" }));
    save(&mut writer, &[&first]).await;
    assert_eq!((count("task").await, count("edge").await), (1000, 999));

    save(&mut writer, &[&edited]).await;
    assert_eq!((count("task").await, count("edge").await), (1001, 999));
    assert_eq!(count("task WHERE first_version = 2 AND name = 't500'").await, 1);
    assert_eq!(count("task WHERE last_version IS NOT NULL").await, 1);

    let longer = chain(|n| if n == 500 { "new" } else { "old" }).replace("tasks:\n", "tasks:\n  first: {}\n");
    let longer = version(1, 3, &longer);
    save(&mut writer, &[&longer]).await;
    assert_eq!((count("task").await, count("edge").await), (1002, 999));

    for saved in [first, edited, longer] {
        assert_same(&store.version(WorkflowId(1), saved.number).await.unwrap().unwrap(), &saved);
    }
    assert!(store.version(WorkflowId(1), 4).await.unwrap().is_none());
}

async fn every_setting_reads_back(store: Store) {
    let saved = version(
        1,
        1,
        r##"
name: 订单 daily
description: "it's \"quoted\"; DROP TABLE task; --"
owner: finance
timezone: Asia/Shanghai
priority: high
enabled: false
schedule: {cron: "0 2 * * *", start: 2027-01-01, end: 2028-01-01, calendar: cn, missed: latest, missed_window: 2d}
overlap: discard
max_active_runs: 3
deadline: 08:00
timeout: 2h
params: {z: "010", a: "${z} 😀", n: {type: integer, default: "1", choices: ["1", "2"]}}
defaults: {retries: 1, worker_group: etl}
tasks:
  "007": {python: "print('\\u0041')", description: "null"}
  "true": {echo: "1.10", enabled: false}
  last:
    after: ["true", "007"]
    shell: "[ 1 ]"
    params: {b: "2", a: "1"}
    env: {Z: z, A: a}
    retries: 3
    retry_delay: 1m30s
    retry_backoff: 1.1
    timeout: 366d
    priority: lowest
    worker_group: "12"
    on_failure: stop_run
    on_lost: fail
    fail_fast: false
    warn_after: 20s
    resources: [lib, run.sh]
    environment: spark3
    cpu: 0.5
    memory: 2GiB
    until: {if: "#{rows > 0}", every: 5m}
    retry_on: [3, 75]
    delay: 5s
    pool: db
  guarded:
    after: [{task: last, on: done, if: "#{n > 1}", else: skip_next}, {task: "007", on: failure}]
    join: all
    workflow: {name: other/w, params: {b: "1", a: "2"}}
  each: {foreach: {items: [[a, b], [c, d]], workflow: v, parallel: 2}}
  wait: {depends: {any: [{workflow: u, task: t, period: yesterday, runs: last}, {workflow: v}], on_upstream_failure: fail}}
  pick: {switch: {cases: [{if: "#{n == 1}", then: [nap]}], default: [ask]}}
  check: {condition: {when: {all: [{task: each, is: failed}]}, then: [nap], else: [ask]}}
  nap: {sleep: 1m}
  ask: {approval: "go?"}
"##,
    );
    let mut writer = leader(&store).await;
    save(&mut writer, &[&saved]).await;
    assert_same(&store.version(WorkflowId(1), 1).await.unwrap().unwrap(), &saved);

    save(&mut writer, &[&iruka_model::workspace::Version { number: 2, ..saved }]).await;
    assert_eq!(query(&store, "SELECT count(*) AS value FROM task").await, Some(10));
}

async fn versions_saved_in_one_commit_read_back_whole(store: Store) {
    let texts = [
        "{a: {echo: 1}, b: {after: [a]}, c: {after: [a, b]}}",
        "{a: {echo: 2}, c: {after: [a]}}",
        "{c: {after: [b, a]}, b: {after: [a]}, a: {echo: 1}}",
        "{b: {after: [a]}, a: {echo: 3}}",
    ];
    let versions: Vec<_> =
        (1..).zip(texts).map(|(n, tasks)| version(1, n, &format!("name: w\ntasks: {tasks}"))).collect();
    let mut writer = leader(&store).await;
    save(&mut writer, &[&versions[0]]).await;
    save(&mut writer, &[&versions[1], &versions[2], &versions[3]]).await;
    for saved in &versions {
        assert_same(&store.version(WorkflowId(1), saved.number).await.unwrap().unwrap(), saved);
    }
}

async fn workflows_are_listed_in_pages(store: Store) {
    let mut writer = leader(&store).await;
    for (id, name) in (1..).zip(["b", "订单", "B", "a"]) {
        save(&mut writer, &[&version(id, 1, &format!("name: {name}\ntasks: {{t: {{}}}}"))]).await;
    }
    let page = async |cursor: &str| {
        let page = store.workflows(&workspace(), cursor, 2).await.unwrap();
        (page.items.iter().map(|item| item.name.to_string()).collect::<Vec<_>>().join(" "), page.next)
    };
    assert_eq!(page("").await, ("B a".to_owned(), Some("a".to_owned())));
    assert_eq!(page("a").await, ("b 订单".to_owned(), None));
    assert_eq!(store.workspaces("", 10).await.unwrap().items, [workspace()]);
}
