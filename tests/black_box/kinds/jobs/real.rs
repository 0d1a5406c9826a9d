//! Java and Spark themselves.

use iruka_tests::assert_contains;
use serde_json::json;

use super::{AWKWARD, Bench};

const ECHO: &str = r#"
    package demo;
    public class Echo {
        public static String twice(String text) { return text + text; }
        public static void main(String[] args) {
            System.out.print("[" + System.getProperty("note") + "|" + String.join("|", args) + "]");
            System.exit(args.length == 0 ? 3 : 0);
        }
    }"#;

const SOURCE: &str = r#"package a.b;
    class Helper {}
    // A comment with a " and ${awkward}.
    public final class Report {
        public static class Inner {}
        public static void main(String[] args) {
            System.out.print("[${awkward}|" + demo.Echo.twice(${day}) + '"' + args[0] + "]");
        }
    }"#;

const PYSPARK: &str = "
import sys, helper
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
print('[%s|%s|%s|%s]' % (spark.range(helper.ROWS).count(), spark.conf.get('spark.note'), spark.sparkContext.appName, sys.argv[1]))
";

#[test]
fn java_and_spark_run_jars_source_python_and_sql() {
    let Some(bench) = Bench::real() else { return };
    bench.sandbox().write("Echo.java", ECHO);
    bench.program("JAVA_HOME", "javac").args("-d classes Echo.java").succeeds();
    bench.program("JAVA_HOME", "jar").args("cfe echo.jar demo.Echo -C classes .").succeeds();
    bench.sandbox().write("Report.java", SOURCE);
    bench.sandbox().write("job.py", PYSPARK);
    bench.sandbox().write("lib/helper.py", "ROWS = 7");
    let run = bench.run(json!({
        "jar": {"java": {"jar": "echo.jar", "jvm": "-Dnote=${spaced}", "args": "${awkward} !{words} @file"}},
        "failing": {"java": {"jar": "echo.jar", "class": "demo.Echo"}},
        "source": {"java": {"source_file": "Report.java", "classpath": "echo.jar", "args": "${option}"}},
        "spark_jar": {"spark": {"jar": "echo.jar", "master": "local", "args": ["${option}", "${awkward}"]}},
        "python": {"spark": {
            "python": "job.py", "py_files": "lib/helper.py", "args": "${awkward}", "name": "load ${day}",
            "conf": {"spark.note": "${spaced}"}, "driver_memory": "512m",
        }},
        "sql": {"spark": {
            "sql": "-- it's first\nSELECT concat('[', ${awkward}, '|a ${spaced}]');\nSELECT absent;\nSELECT 'la' || 'ter'",
            "conf": {"spark.sql.catalogImplementation": "in-memory"},
        }},
    }));
    for (task, state, printed) in [
        ("jar", "succeeded", format!("[a b;c|{AWKWARD}|--one|two three|@file]")),
        ("failing", "failed", "[null|]".to_owned()),
        ("source", "succeeded", format!("[{AWKWARD}|2026-01-152026-01-15\"--verbose]")),
        ("spark_jar", "succeeded", format!("[null|--verbose|{AWKWARD}]")),
        ("python", "succeeded", format!("[7|a b;c|load 2026-01-15|{AWKWARD}]")),
        ("sql", "failed", format!("[{AWKWARD}|a a b;c]")),
    ] {
        bench.assert_ended(&run, task, state);
        assert_contains!(bench.log(&run, task), &printed);
    }
    assert_eq!(run.task("failing").attempts[0].exit_code, Some(3));
    let log = bench.log(&run, "sql");
    assert!(log.contains("`absent` cannot be resolved") && !log.contains("later"), "{log}");
}
