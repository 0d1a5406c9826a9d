//! FLINK.

use iruka_expr::SqlDialect;
use iruka_model::spec::TaskKind;
use iruka_model::spec::jobs::{Args, Flink, FlinkMode};
use serde_json::json;

use super::hadoop::{program, program_type, submission};
use super::language::Language;
use super::reader::Reader;
use super::writer::{Written, count, file, joined, line, options, source};

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    let program = program(SqlDialect::Flink, reader)?;
    let (is_sql, version) = (program.is_sql(), reader.word("flinkVersion"));
    let mode = match &*reader.word("deployMode") {
        "LOCAL" if is_sql => Some(FlinkMode::Local),
        "LOCAL" | "STANDALONE" => None,
        "APPLICATION" if !is_sql => Some(FlinkMode::YarnApplication),
        _ if is_sql || matches!(&*version, ">=1.12" | ">=1.13") => Some(FlinkMode::YarnPerJob),
        _ => Some(FlinkMode::YarnCluster),
    };
    let is_on_yarn = mode.is_some_and(|mode| mode != FlinkMode::Local);
    if !is_on_yarn {
        reader.pass_over(&["slot", "jobManagerMemory", "taskManagerMemory", "appName", "yarnQueue", "queue"]);
    }
    let mut flink = Flink {
        init: is_sql.then(|| reader.template("initScript", Language::Sql(SqlDialect::Flink))).flatten(),
        parallelism: reader.count("parallelism"),
        slots: reader.count("slot"),
        job_manager_memory: reader.setting("jobManagerMemory"),
        task_manager_memory: reader.setting("taskManagerMemory"),
        submission: submission(reader),
        program,
        mode,
    };
    let counts_managers = mode == Some(FlinkMode::YarnCluster) && matches!(&*version, "" | "<1.10");
    if let Some(managers) = reader.count("taskManager").filter(|_| counts_managers) {
        let own = if let Args::Line(own) = &flink.submission.options { own.clone() } else { String::new() };
        flink.submission.options = Args::Line(joined([format!("-yn {managers}"), own].into_iter()));
    }
    if !is_on_yarn {
        name_cluster(&mut flink);
    }
    Ok(TaskKind::Flink(Box::new(flink)))
}

/// Moves `-m HOST:PORT` from the options to where a stop finds it.
fn name_cluster(flink: &mut Flink) -> Option<()> {
    let Args::Line(options) = &flink.submission.options else { return None };
    let mut words = Vec::from_iter(options.split(' ').map(str::to_owned));
    let at = words.iter().position(|word| matches!(&**word, "-m" | "--jobmanager"))?;
    let (host, port) = words.get(at + 1)?.rsplit_once(':')?;
    let address = [("rest.address", host), ("rest.port", port)];
    flink.submission.conf.extend(address.map(|(name, value)| (name.to_owned(), value.to_owned())));
    flink.mode = Some(FlinkMode::Remote);
    words.drain(at..=at + 1);
    flink.submission.options = if words.is_empty() { Args::default() } else { Args::Line(words.join(" ")) };
    Some(())
}

pub fn write(flink: &Flink) -> Option<Written> {
    let Flink { program, submission, .. } = flink;
    let (deploy_mode, version) = match flink.mode {
        _ if program.sql_file.is_some() => return None,
        Some(FlinkMode::Local) => ("local", ">=1.13"),
        Some(FlinkMode::YarnPerJob) => ("cluster", ">=1.13"),
        Some(FlinkMode::YarnCluster) => ("cluster", "1.11"),
        Some(FlinkMode::YarnApplication) => ("application", ">=1.13"),
        Some(FlinkMode::Remote | FlinkMode::YarnSession) | None => ("standalone", ">=1.13"),
    };
    let (mut conf, mut cluster) = (submission.conf.clone(), String::new());
    if let (Some(host), Some(port)) = (submission.conf.get("rest.address"), submission.conf.get("rest.port"))
        && flink.mode == Some(FlinkMode::Remote)
    {
        cluster = crate::text::source(&format!("-m {host}:{port}"));
        conf.retain(|name, _| !matches!(&**name, "rest.address" | "rest.port"));
    }
    let fields = json!({
        "programType": program_type(program),
        "mainJar": file(program.jar.as_ref().or(program.python.as_ref())),
        "mainClass": source(&program.class),
        "mainArgs": line(&program.args),
        "rawScript": source(&program.sql),
        "initScript": source(&flink.init),
        "deployMode": deploy_mode,
        "flinkVersion": version,
        "parallelism": count(&flink.parallelism),
        "slot": count(&flink.slots),
        "jobManagerMemory": source(&flink.job_manager_memory),
        "taskManagerMemory": source(&flink.task_manager_memory),
        "appName": source(&submission.name),
        "yarnQueue": source(&submission.queue),
        "others": joined([cluster, options("-D", &conf, &submission.options)].into_iter()),
    });
    Some(("FLINK", fields))
}
