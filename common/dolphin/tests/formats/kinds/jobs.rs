use iruka_dolphin::Release;
use serde_json::{Value, json};

use super::case;

#[track_caller]
fn check(task_type: &'static str, params: Value, kind: Value, reported: &[&str]) {
    let globals = [("day", "$[yyyyMMdd]"), ("flags", "-v --fast"), ("table", "orders")];
    case(task_type, params).of(Release::V3_0).with_globals(&globals).read().is(kind).reports(reported);
}

#[test]
fn spark() {
    let params = json!({
        "programType": "SCALA", "mainJar": {"id": 5}, "mainClass": "a.Main", "mainArgs": "${day} ${flags}", "queue": "etl",
        "deployMode": "cluster", "sparkVersion": "SPARK2", "driverCores": 0, "numExecutors": "2", "others": "--jars $LIB",
    });
    let expected = json!({
        "jar": "jobs/etl.jar", "class": "a.Main", "args": "${day} !{flags}", "master": "yarn", "deploy_mode": "cluster",
        "executors": "2", "queue": "etl", "options": "--jars $LIB",
    });
    check("SPARK", params, json!({"spark": expected}), &["!{flags}", "a shell's"]);
    let params =
        json!({"programType": "SQL", "rawScript": "SELECT '${day}' FROM ${table} WHERE dt = ${day}"});
    let expected = json!({"sql": "SELECT '${day}' FROM !{table} WHERE dt = ${day}", "master": "local"});
    check("SPARK", params, json!({"spark": expected}), &["!{table}"]);
}

#[test]
fn flink() {
    let params = json!({"mainJar": {"id": 5}, "flinkVersion": "<1.10", "slot": 2, "taskManager": 3});
    let expected = json!({"jar": "jobs/etl.jar", "mode": "yarn_cluster", "slots": "2", "options": "-yn 3"});
    check("FLINK", params, json!({"flink": expected}), &[]);
    let params = json!({"mainJar": {"id": 5}, "deployMode": "standalone", "slot": 2, "others": "-m jm:8081"});
    let expected =
        json!({"jar": "jobs/etl.jar", "mode": "remote", "conf": {"rest.address": "jm", "rest.port": "8081"}});
    check("FLINK", params, json!({"flink": expected}), &[]);
}

#[test]
fn mapreduce_hive_and_java() {
    let params = json!({"programType": "JAVA", "mainJar": {"id": 5}, "mainClass": "wordcount", "mainArgs": "/in /out"});
    let expected = json!({"jar": "jobs/etl.jar", "class": "wordcount", "args": "/in /out"});
    check("MR", params, json!({"mapreduce": expected}), &[]);
    let params = json!({"hiveCliTaskExecutionType": "FILE", "resourceList": [{"res": "a.sql"}], "hiveCliOptions": "-v"});
    check(
        "HIVECLI",
        params,
        json!({"hive": {"sql_file": "a.sql", "options": "-v"}}),
        &["read as a template"],
    );
    let params = json!({"runType": "JAVA", "rawScript": "class A {}", "jvmArgs": "-Xmx1g", "resourceList": [{"id": 5}]});
    let expected = json!({"source": "class A {}", "jvm": "-Xmx1g", "classpath": ["jobs/etl.jar"]});
    check("JAVA", params, json!({"java": expected}), &["jvmArgs"]);
}

#[test]
fn datax_finds_its_columns_in_the_query() {
    for (query, columns, reported) in [
        ("SELECT DISTINCT o.id,\n concat(a, ',') AS `key` FROM o", json!(["\"id\"", "\"key\""]), &[][..]),
        ("SELECT * FROM o", json!(["*"]), &["does not name its columns"]),
    ] {
        let params =
            json!({"dataSource": 1, "dataTarget": 2, "sql": query, "targetTable": "t", "xms": 1, "xmx": 4});
        let expected = json!({
            "from": "shop", "query": query, "to": "warehouse", "table": "t", "columns": columns, "jvm": "-Xms1G -Xmx4G",
        });
        check("DATAX", params, json!({"datax": expected}), reported);
    }
}

#[test]
fn sqoop() {
    let params = json!({
        "modelType": "import", "concurrency": 2, "splitBy": "id", "sourceType": "MYSQL", "targetType": "HIVE",
        "sqoopAdvancedParams": [{"prop": "--fetch-size", "value": "9"}],
        "sourceParams": json!({"srcDatasource": 1, "srcQueryType": "0", "srcTable": "o"}).to_string(),
        "targetParams": json!({"hiveTable": "o", "hiveOverWrite": true, "dropDelimiter": true}).to_string(),
    });
    let expected = json!({
        "direction": "import", "connection": "shop", "table": "o", "mappers": "2", "split_by": "id", "delete_directory": true,
        "hive": {"table": "o", "overwrite": true, "replace_delimiters": ""}, "options": "--fetch-size 9",
    });
    check("SQOOP", params, json!({"sqoop": expected}), &[]);
    let target = json!({
        "targetDatasource": 1, "targetTable": "o", "fieldsTerminated": " ",
        "isUpdate": true, "targetUpdateKey": "id", "targetUpdateMode": "allowinsert",
    });
    let params = json!({
        "modelType": "export", "sourceType": "HDFS", "targetType": "MYSQL",
        "sourceParams": r#"{"exportDir": "/o"}"#, "targetParams": target.to_string(),
    });
    let expected = json!({
        "direction": "export", "connection": "shop", "table": "o", "directory": "/o", "field_separator": " ",
        "update_key": ["id"], "insert_missing": true,
    });
    check("SQOOP", params, json!({"sqoop": expected}), &[]);
    check(
        "SQOOP",
        json!({"jobType": "CUSTOM", "customShell": "sqoop help"}),
        json!({"shell": "sqoop help"}),
        &[],
    );
}

#[test]
fn seatunnel() {
    let params = json!({
        "engine": "SPARK", "useCustom": true, "rawScript": "a = \"${day}\"",
        "deployMode": "client", "master": "SPARK", "masterUrl": "sm:7077",
    });
    let expected = json!({
        "config": "a = \"${day}\"", "script": "start-seatunnel-spark.sh", "master": "spark://sm:7077", "deploy_mode": "client",
    });
    check("SEATUNNEL", params, json!({"seatunnel": expected}), &[]);
}
