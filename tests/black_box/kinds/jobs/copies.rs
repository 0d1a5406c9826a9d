//! DataX and Sqoop, which are given connections.

use iruka_tests::assert_contains;
use serde_json::{Value, json};

use super::{AWKWARD, Bench, PASSWORD, RECORDER};

#[test]
fn datax_gets_its_passwords_in_the_job_file() {
    // As datax.py does, it gives the JVM's options to a shell.
    let script = format!("{RECORDER}\nsh -c \"printf '%s|' ${{1#--jvm=}}\"\ncat iruka-job.json");
    let bench = Bench::with_stand_ins(&["datax.py"], &script);
    bench.connect("shop", "mysql://reader@db.invalid:3306/shop");
    bench.connect("lake", "postgres://writer@db.invalid:5432/lake?schema=ods&sslmode=require");
    bench.connect("private", "mysql://reader@db.invalid/shop?sslmode=require");
    let run = bench.run(json!({
        "generated": {"datax": {
            "from": "shop", "query": "SELECT id, total FROM orders WHERE day = ${day};",
            "to": "lake", "table": "orders_${system.task.definition.name}", "columns": ["id", "\"Total\""],
            "pre": "DELETE FROM a WHERE b = ${spaced}; DELETE FROM c", "rows_per_second": 500,
            "jvm": "-Xmx2g -Dnote=${spaced}",
        }},
        "plain": {"datax": {"from": "private", "query": "SELECT 1", "to": "lake", "table": "t", "columns": "a"}},
        "whole": {"datax": {"job": r#"{"note": "(${awkward})", "password": ${connection.shop.password}}"#}},
    }));
    assert_eq!(bench.command(&run, "generated"), "datax.py|--jvm='-Xmx2g' '-Dnote=a b;c'|iruka-job.json");
    let job = |task| serde_json::from_str::<Value>(&bench.file(task, "iruka-job.json")).unwrap();
    let reader = json!({"name": "mysqlreader", "parameter": {
        "username": "reader", "password": PASSWORD,
        "connection": [{
            "jdbcUrl": ["jdbc:mysql://db.invalid:3306/shop"],
            "querySql": ["SELECT id, total FROM orders WHERE day = '2026-01-15'"],
        }],
    }});
    let writer = json!({"name": "postgresqlwriter", "parameter": {
        "username": "writer", "password": PASSWORD,
        "connection": [{
            "jdbcUrl": "jdbc:postgresql://db.invalid:5432/lake?currentSchema=ods&sslmode=require",
            "table": ["orders_generated"],
        }],
        "column": ["id", "\"Total\""], "preSql": ["DELETE FROM a WHERE b = 'a b;c'", "DELETE FROM c"], "postSql": [],
    }});
    let setting = json!({"speed": {"channel": 1, "record": 500}, "errorLimit": {"record": 0}});
    assert_eq!(
        job("generated"),
        json!({
            "job": {"content": [{"reader": reader, "writer": writer}], "setting": setting},
            "core": {"transport": {"channel": {"speed": {"record": 500}}}},
        })
    );
    let log = bench.log(&run, "generated");
    assert!(log.starts_with("-Xmx2g|-Dnote=a b;c|") && log.contains("***") && !log.contains("p@ss"), "{log}");
    assert_contains!(
        run.task("plain").reason(),
        "does not read the option `sslmode` of connection `private`"
    );
    assert_eq!(bench.command(&run, "whole"), "datax.py|iruka-job.json");
    assert_eq!(job("whole"), json!({"note": format!("({AWKWARD})"), "password": PASSWORD}));
}

#[test]
fn sqoop_gets_its_login_in_files() {
    let bench = Bench::with_stand_ins(&["sqoop"], &format!("{RECORDER}\necho -n $PWD"));
    bench.connect("shop", "doris://etl@db.invalid/shop");
    let run = bench.run(json!({
        "to_files": {"sqoop": {
            "direction": "import", "connection": "shop", "table": "orders", "columns": ["id", "total"],
            "mappers": 2, "split_by": "id", "java_types": {"id": "Long"}, "directory": "/raw/${day}",
            "delete_directory": true, "format": "avro", "compression": "snappy", "field_separator": "\\t",
            "null_text": "NULL", "name": "orders", "conf": {"a.b": "c"}, "options": "--fetch-size 10",
        }},
        "to_hive": {"sqoop": {
            "direction": "import", "connection": "shop", "query": "SELECT * FROM t WHERE a = ${spaced} OR b;",
            "hive": {
                "database": "ods", "table": "t", "partition": {"dt": "${day}"}, "types": {"a": "string"},
                "create": true, "overwrite": true, "replace_delimiters": "",
            },
        }},
        "from_files": {"sqoop": {
            "direction": "export", "connection": "shop", "table": "t", "directory": "/out", "line_separator": "\\n",
            "update_key": ["a", "b"], "insert_missing": true,
        }},
        "from_hive": {"sqoop": {
            "direction": "export", "connection": "shop", "table": "t",
            "hive": {"database": "dw", "table": "u", "partition": {"dt": "${day}", "shop": "north"}},
        }},
    }));
    let login = "-D|mapreduce.job.tags=TAG|--options-file|iruka-options";
    assert_eq!(
        bench.command(&run, "to_files"),
        format!(
            "sqoop|import|-D|mapreduce.job.name=orders|-D|a.b=c|{login}|--table|orders|--columns|id,total|\
             --num-mappers|2|--split-by|id|--map-column-java|id=Long|--target-dir|/raw/2026-01-15|--delete-target-dir|\
             --as-avrodatafile|--compress|--compression-codec|snappy|--fields-terminated-by|\\t|--null-string|NULL|\
             --null-non-string|NULL|--fetch-size|10"
        )
    );
    assert_eq!(
        bench.file("to_files", "iruka-options"),
        format!(
            "\"--connect\"\n\"jdbc:mysql://db.invalid:9030/shop\"\n\"--username\"\n\"etl\"\n\
             --password-file\nfile://{}/iruka-password\n",
            bench.log(&run, "to_files")
        )
    );
    assert_eq!(bench.file("to_files", "iruka-password"), PASSWORD);
    assert_eq!(
        bench.command(&run, "to_hive"),
        format!(
            "sqoop|import|{login}|--query|SELECT * FROM (\nSELECT * FROM t WHERE a = 'a b;c' OR b\n) iruka_rows \
             WHERE $CONDITIONS|--num-mappers|1|--target-dir|TAG|--hive-import|--hive-database|ods|--hive-table|t|\
             --hive-partition-key|dt|--hive-partition-value|2026-01-15|--map-column-hive|a=string|\
             --create-hive-table|--hive-overwrite|--hive-drop-import-delims"
        )
    );
    assert_eq!(
        bench.command(&run, "from_files"),
        format!(
            "sqoop|export|{login}|--table|t|--update-key|a,b|--update-mode|allowinsert|--export-dir|/out|\
             --input-lines-terminated-by|\\n"
        )
    );
    assert_eq!(
        bench.command(&run, "from_hive"),
        format!(
            "sqoop|export|{login}|--table|t|--hcatalog-database|dw|--hcatalog-table|u|\
             --hcatalog-partition-keys|dt,shop|--hcatalog-partition-values|2026-01-15,north"
        )
    );
}
