//! The exact command and files that each kind makes.

use iruka_tests::assert_contains;
use serde_json::json;

use super::{AWKWARD, Bench, RECORDER};

#[test]
fn spark_hive_and_mapreduce_get_their_commands() {
    let bench = Bench::with_stand_ins(&["spark-submit", "spark-sql", "hive", "hadoop"], RECORDER);
    bench.sandbox().write("lib/etl.jar", "the jar");
    bench.sandbox().write("load.sql", "LOAD ${day}");
    let run = bench.run(json!({
        "jar": {"spark": {
            "jar": "lib/etl.jar", "class": "a.Main", "args": ["${awkward}", "!{words}", "${option}"],
            "master": "yarn", "deploy_mode": "cluster", "name": "load ${day}", "queue": "etl",
            "driver_cores": 1, "driver_memory": "512M", "executors": 2, "executor_cores": 3, "executor_memory": "2G",
            "jars": ["hdfs:///a.jar", "/b.jar"], "conf": {"spark.yarn.tags": "team", "spark.driver.cores": 4},
            "options": "--conf \"x.y=${spaced} z\" --conf spark.yarn.tags=late",
        }},
        "sql": {"spark": {"sql_file": "load.sql", "master": "local[2]"}},
        "hive": {"hive": {"sql": "SELECT ${day}, ${hiveconf:x}", "queue": "q", "options": "-S"}},
        "untagged": {"hive": {"sql_file": "load.sql", "tag": false}},
        "plain": {"mapreduce": {"jar": "lib/etl.jar", "args": "/in/${day} '/out put'"}},
        "tool": {"mapreduce": {"jar": "/x.jar", "class": "wordcount", "name": "n", "queue": "q", "options": "-files f"}},
    }));
    assert_eq!(
        bench.command(&run, "jar"),
        format!(
            "spark-submit|--master|yarn|--deploy-mode|cluster|--class|a.Main|--name|load 2026-01-15|\
             --jars|hdfs:///a.jar,/b.jar|--conf|spark.driver.cores=4|--conf|spark.driver.memory=512M|\
             --conf|spark.executor.instances=2|--conf|spark.executor.cores=3|--conf|spark.executor.memory=2G|\
             --conf|spark.yarn.queue=etl|--conf|spark.yarn.tags=team,TAG|--conf|x.y=a b;c z|\
             --conf|spark.yarn.tags=late,TAG|lib/etl.jar|{AWKWARD}|--one|two three|--verbose"
        )
    );
    assert_eq!(bench.file("jar", "lib/etl.jar"), "the jar");
    assert_eq!(bench.command(&run, "sql"), "spark-sql|--master|local[2]|-f|iruka.sql");
    assert_eq!(bench.file("sql", "iruka.sql"), "LOAD '2026-01-15'");
    assert_eq!(
        bench.command(&run, "hive"),
        "hive|--hiveconf|mapreduce.job.queuename=q|--hiveconf|tez.queue.name=q|--hiveconf|mapreduce.job.tags=TAG|\
         --hiveconf|tez.application.tags=TAG|--hiveconf|spark.yarn.tags=TAG|-S|-f|iruka.sql"
    );
    assert_eq!(bench.file("hive", "iruka.sql"), "SELECT '2026-01-15', ${hiveconf:x}");
    assert_eq!(bench.command(&run, "untagged"), "hive|-f|iruka.sql");
    assert_eq!(bench.command(&run, "plain"), "hadoop|jar|lib/etl.jar|/in/2026-01-15|/out put");
    assert_eq!(
        bench.command(&run, "tool"),
        "hadoop|jar|/x.jar|wordcount|-Dmapreduce.job.name=n|-Dmapreduce.job.queuename=q|-files|f"
    );
}

#[test]
fn flink_and_seatunnel_get_their_commands() {
    let on_spark = "start-seatunnel-spark-3-connector-v2.sh";
    let bench = Bench::with_stand_ins(&["flink", "sql-client.sh", "seatunnel.sh", on_spark], RECORDER);
    let on_yarn = |mode: &str| {
        json!({"flink": {
            "jar": "/a.jar", "class": "a.Main", "args": "-p ${day}", "mode": mode, "name": "n", "queue": "q",
            "parallelism": 4, "slots": 2, "job_manager_memory": "1g", "task_manager_memory": "2g", "options": "-d",
        }})
    };
    let run = bench.run(json!({
        "per_job": on_yarn("yarn_per_job"),
        "old": on_yarn("yarn_cluster"),
        "application": {"flink": {"jar": "hdfs:///a.jar", "mode": "yarn_application"}},
        "python": {"flink": {"python": "/a.py", "args": ["${option}"], "mode": "remote", "conf": {"rest.port": 81}}},
        "sql": {"flink": {"init": "USE d", "sql": "INSERT\t${spaced} -- all", "mode": "local", "name": "it's"}},
        "zeta": {"seatunnel": {"config": "env { job.name = \"${spaced}\" }", "master": "local", "options": "-i d=${day}"}},
        "on_spark": {"seatunnel": {
            "config": "{\"day\": ${day}}", "script": on_spark, "master": "local[4]", "deploy_mode": "client",
        }},
    }));
    assert_eq!(
        bench.command(&run, "per_job"),
        "flink|run|-t|yarn-per-job|-Dpipeline.name=n|-Dyarn.application.name=n|-Dyarn.application.queue=q|\
         -Dparallelism.default=4|-Dtaskmanager.numberOfTaskSlots=2|-Djobmanager.memory.process.size=1g|\
         -Dtaskmanager.memory.process.size=2g|-Dyarn.tags=TAG|-d|-c|a.Main|/a.jar|-p|2026-01-15"
    );
    assert_eq!(
        bench.command(&run, "old"),
        "flink|run|-m|yarn-cluster|-ynm|n|-yqu|q|-p|4|-ys|2|-yjm|1g|-ytm|2g|-yD|yarn.tags=TAG|-d|-c|a.Main|\
         /a.jar|-p|2026-01-15"
    );
    assert_eq!(
        bench.command(&run, "application"),
        "flink|run-application|-t|yarn-application|-Dyarn.tags=TAG|hdfs:///a.jar"
    );
    assert_eq!(bench.command(&run, "python"), "flink|run|-t|remote|-Drest.port=81|-py|/a.py|--|--verbose");
    assert_eq!(bench.command(&run, "sql"), "sql-client.sh|--history|./iruka-history|-f|iruka.sql");
    assert_eq!(
        bench.file("sql", "iruka.sql"),
        "SET 'execution.target' = 'local';\nSET 'pipeline.name' = 'it''s';\nSET 'yarn.application.name' = 'it''s';\n\
         SET 'table.dml-sync' = 'true';\nUSE d;\nINSERT 'a b;c';\n"
    );
    assert_eq!(
        bench.command(&run, "zeta"),
        "seatunnel.sh|--config|iruka-job.conf|--master|local|-i|d=2026-01-15"
    );
    assert_eq!(bench.file("zeta", "iruka-job.conf"), "env { job.name = \"a b;c\" }");
    assert_eq!(
        bench.command(&run, "on_spark"),
        format!("{on_spark}|--config|iruka-job.json|--master|local[4]|--deploy-mode|client")
    );
    assert_eq!(bench.file("on_spark", "iruka-job.json"), "{\"day\": \"2026-01-15\"}");
}

#[test]
fn a_failing_program_fails_its_task_even_if_it_exits_with_zero() {
    let bench = Bench::with_stand_ins(&["hadoop"], "echo no such input >&2; exit 7");
    bench.install(
        "sql-client.sh",
        r"printf '\e[31;1m[ERROR] Could not execute SQL statement. Reason:\nno table\n'",
    );
    bench.install("spark-submit", r#"echo "$*" >&2"#);
    let driver = |master: &str, logged: &str| json!({"spark": {"jar": "/a.jar", "master": master, "deploy_mode": "cluster", "args": [logged]}});
    let run = bench.run(json!({
        "mapreduce": {"mapreduce": {"jar": "/a.jar"}},
        "flink": {"flink": {"sql": "SELECT * FROM t"}},
        "missing": {"hive": {"sql": "SELECT 1"}},
        "pod": driver("k8s://k.invalid", "Application status for spark-1 (phase: Failed)"),
        "driver": driver("spark://s.invalid", "State of driver driver-1 is FAILED, exiting spark-submit JVM."),
        "fine": driver("spark://s.invalid", "State of driver driver-1 is FINISHED, exiting spark-submit JVM."),
    }));
    assert_eq!(
        run.outline(),
        "failed: mapreduce failed, flink failed, missing failed, pod failed, driver failed, fine succeeded"
    );
    assert_contains!(bench.log(&run, "fine"), "--conf spark.standalone.submit.waitAppCompletion=true");
    assert_eq!(run.task("mapreduce").attempts[0].exit_code, Some(7));
    assert_contains!(bench.log(&run, "mapreduce"), "no such input");
    assert_contains!(bench.log(&run, "flink"), "no table");
    assert_contains!(bench.log(&run, "missing"), "tools/bin/hive");
}

#[test]
fn a_value_that_would_become_an_option_or_syntax_starts_nothing() {
    let programs = ["spark-submit", "hadoop", "java", "seatunnel.sh", "sqoop", "datax.py"];
    let bench = Bench::with_stand_ins(&programs, RECORDER);
    bench.connect("shop", "mysql://etl@db.invalid/shop");
    let import =
        |table: &str| json!({"direction": "import", "connection": "shop", "table": table, "directory": "/d"});
    let cases = [
        (
            json!({"spark": {"jar": "/a.jar", "options": ["${option}"]}}),
            "`${option}` would be read as an option",
        ),
        (json!({"spark": {"jar": "/a.jar", "conf": {"a": "${awkward}"}}}), "`${awkward}` holds `${`"),
        (json!({"spark": {"jar": "/a.jar", "jars": ["/a,b.jar"]}}), "since it holds `,`"),
        (
            json!({"spark": {"jar": "/a.jar", "args": "${connection.shop.password}"}}),
            "would be on the command line",
        ),
        (json!({"mapreduce": {"jar": "/a.jar", "args": "${option}"}}), "would be read as an option"),
        (json!({"java": {"jar": "/a.jar", "jvm": "${option}"}}), "would be read as an option"),
        (json!({"seatunnel": {"config": "a = 1", "options": "-i a=${spaced}"}}), "`${spaced}` may hold only"),
        (json!({"seatunnel": {"config": "a = \"${awkward}\""}}), "which SeaTunnel would expand"),
        (json!({"sqoop": import("t_${spaced}")}), "`${spaced}` is part of a name"),
        (
            json!({"datax": {"from": "shop", "to": "shop", "query": "SELECT 1; SELECT 2", "table": "t", "columns": "a"}}),
            "must be one statement, but it has 2",
        ),
    ];
    let run = bench
        .run(cases.iter().zip(0..).map(|((task, _), number)| (format!("t{number}"), task.clone())).collect());
    for ((_, message), number) in cases.iter().zip(0..) {
        assert_contains!(run.task(&format!("t{number}")).reason(), message);
    }
    assert!(!bench.sandbox().path("seen").exists());
}
