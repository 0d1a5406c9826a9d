//! SPARK.

use iruka_expr::SqlDialect;
use iruka_model::spec::TaskKind;
use iruka_model::spec::jobs::{DeployMode, Spark};
use serde_json::json;

use super::hadoop::{program, program_type, submission};
use super::kubernetes::Namespace;
use super::reader::Reader;
use super::writer::{Writer, Written, count, file, joined, line, options, source, sources};
use crate::Gravity;

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    let mut spark = Spark {
        program: program(SqlDialect::Hive, reader)?,
        master: reader.setting("master"),
        deploy_mode: match &*reader.word("deployMode") {
            "CLUSTER" => Some(DeployMode::Cluster),
            "CLIENT" => Some(DeployMode::Client),
            _ => None,
        },
        driver_cores: reader.count("driverCores"),
        driver_memory: reader.setting("driverMemory"),
        executors: reader.count("numExecutors"),
        executor_cores: reader.count("executorCores"),
        executor_memory: reader.setting("executorMemory"),
        submission: submission(reader),
        ..Spark::default()
    };
    let namespace = Namespace::read(reader)?;
    if let Some(name) = &namespace.name {
        spark.submission.conf.insert("spark.kubernetes.namespace".to_owned(), name.clone());
    }
    if spark.deploy_mode.is_none() {
        spark.master.get_or_insert_with(|| "local".to_owned());
        spark.submission.queue = None;
    } else if namespace.name.is_none() {
        spark.master.get_or_insert_with(|| "yarn".to_owned());
    } else if spark.master.is_none() {
        let message =
            "the task does not give its Kubernetes cluster's address, so Spark's default master is used";
        reader.report(Gravity::Unsupported, message, "set `master: k8s://https://HOST:PORT`");
    }
    if spark.program.is_sql() && spark.deploy_mode == Some(DeployMode::Cluster) {
        spark.deploy_mode = Some(DeployMode::Client);
        let message = "Spark SQL has no cluster mode, so its driver runs on the worker";
        reader.report(
            Gravity::Changed,
            message,
            "to run a driver on the cluster, submit a `jar` or `python`",
        );
    }
    if reader.word("sparkVersion") == "SPARK1" {
        reader.report(
            Gravity::Unsupported,
            "`sparkVersion` has no effect: the task runs the Spark in SPARK_HOME",
            "to choose another, add `env: {SPARK_HOME: \"${SPARK_HOME1}\"}`",
        );
    }
    Ok(TaskKind::Spark(Box::new(spark)))
}

pub fn write<'a>(spark: &'a Spark, writer: &mut Writer<'a>) -> Written {
    let Spark { program, submission, .. } = spark;
    let lists = [("--jars", &spark.jars), ("--files", &spark.files), ("--py-files", &spark.py_files)];
    let lists = lists.into_iter().filter(|(_, paths)| !paths.is_empty()).map(|(flag, paths)| {
        writer.add_resources(paths);
        format!("{flag} {}", sources(paths).join(","))
    });
    let others = joined(lists.chain([options("--conf ", &submission.conf, &submission.options)]));
    let deploy_mode = match spark.deploy_mode {
        Some(mode) => mode.into(),
        None if submission.queue.is_some() => "client",
        None => "local",
    };
    let fields = json!({
        "programType": program_type(program),
        "mainJar": file(program.jar.as_ref().or(program.python.as_ref())),
        "mainClass": source(&program.class),
        "mainArgs": line(&program.args),
        "rawScript": source(&program.sql),
        "sqlExecutionType": writer.text_file(&program.sql_file),
        "master": source(&spark.master),
        "deployMode": deploy_mode,
        "driverCores": count(&spark.driver_cores),
        "driverMemory": source(&spark.driver_memory),
        "numExecutors": count(&spark.executors),
        "executorCores": count(&spark.executor_cores),
        "executorMemory": source(&spark.executor_memory),
        "appName": source(&submission.name),
        "yarnQueue": source(&submission.queue),
        "others": others,
    });
    ("SPARK", fields)
}
