//! SEATUNNEL.

use iruka_model::spec::TaskKind;
use iruka_model::spec::jobs::SeaTunnel;
use serde_json::json;

use super::language::Language;
use super::reader::Reader;
use super::scripts::read_shell;
use super::writer::{Writer, Written, joined, line, source};
use crate::Gravity;

const USUAL_SCRIPT: &str = "seatunnel.sh";

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    // In 3.0 the editor writes the whole command.
    if ["startupScript", "engine", "useCustom"].iter().all(|key| !reader.fields.contains_key(*key)) {
        reader.pass_over(&["deployMode", "master", "masterUrl", "queue"]);
        return read_shell(reader);
    }
    let of_engine = match &*reader.word("engine") {
        "FLINK" => "start-seatunnel-flink.sh",
        "SPARK" => "start-seatunnel-spark.sh",
        "FLINK_V2" => "start-seatunnel-flink-connector-v2.sh",
        "SPARK_V2" => "start-seatunnel-spark-connector-v2.sh",
        _ => USUAL_SCRIPT,
    };
    let script = reader.text("startupScript").unwrap_or_else(|| of_engine.to_owned());
    let mut job = SeaTunnel::default();
    if reader.flag("useCustom") {
        job.config = Some(reader.required("rawScript", Language::Json)?);
    } else {
        // The editor's sample job stays there.
        reader.pass_over(&["rawScript"]);
        job.config_file = Some(reader.text_file()?);
        if !reader.resources.is_empty() {
            let message = "only the first resource is given as `--config`";
            reader.report(Gravity::Changed, message, "make a task for each job");
        }
    }
    let (deploy_mode, run_mode) = (reader.word("deployMode").to_ascii_lowercase(), reader.word("runMode"));
    let (master, address) = (reader.word("master").to_ascii_lowercase(), reader.setting("masterUrl"));
    let mut queue = String::new();
    if script.contains("spark") {
        let is_local = deploy_mode == "local";
        job.deploy_mode = Some(if is_local { "client".to_owned() } else { deploy_mode });
        job.master = Some(match &*master {
            _ if is_local => "local".to_owned(),
            "spark" | "mesos" => format!("{master}://{}", address.unwrap_or_default()),
            _ => master,
        });
        queue.extend(reader.text("queue").map(|queue| format!("--queue {queue}")));
    } else if script.contains("flink") {
        job.deploy_mode =
            run_mode.starts_with("RUN").then(|| run_mode.to_ascii_lowercase().replace('_', "-"));
    } else {
        job.deploy_mode = Some(deploy_mode);
    }
    job.master.take_if(|master| master.is_empty());
    job.deploy_mode.take_if(|mode| mode.is_empty());
    let options = joined([queue, reader.text("others").unwrap_or_default()].into_iter());
    job.options = reader.line("others", &options);
    job.script = Some(script).filter(|script| script != USUAL_SCRIPT);
    Ok(TaskKind::SeaTunnel(Box::new(job)))
}

pub fn write<'a>(job: &'a SeaTunnel, writer: &mut Writer<'a>) -> Written {
    let (script, master) = (job.script.as_deref().unwrap_or(USUAL_SCRIPT), source(&job.master));
    writer.text_file(&job.config_file);
    let mut fields = json!({
        "startupScript": script,
        "useCustom": job.config.is_some(),
        "rawScript": source(&job.config),
        "others": line(&job.options),
    });
    if script.contains("flink") && !script.contains("spark") {
        fields["runMode"] =
            job.deploy_mode.as_deref().unwrap_or("none").to_ascii_uppercase().replace('-', "_").into();
    } else {
        fields["deployMode"] = source(&job.deploy_mode).into();
    }
    if script.contains("spark") {
        let (kind, address) = master.split_once("://").unwrap_or((&master, ""));
        fields["master"] = kind.to_ascii_uppercase().into();
        fields["masterUrl"] = address.into();
    } else if !master.is_empty() {
        fields["others"] = joined([format!("--master {master}"), line(&job.options)].into_iter()).into();
    }
    ("SEATUNNEL", fields)
}
