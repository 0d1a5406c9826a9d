//! SHELL, PYTHON and REMOTESHELL.

use iruka_model::spec::{Ssh, TaskKind};
use serde_json::json;

use super::language::Language;
use super::reader::Reader;
use super::writer::{Writer, Written};
use crate::{Gravity, text};

pub fn read_shell(reader: &mut Reader) -> Result<TaskKind, String> {
    shell_in("rawScript", reader)
}

pub fn shell_in(key: &str, reader: &mut Reader) -> Result<TaskKind, String> {
    let script = bash(key, reader)?;
    if leaves_processes(&script) {
        reader.report(
            Gravity::Changed,
            "the script starts something in the background, which now ends when the script does",
            "end the script with `wait`, or start a daemon through a service manager",
        );
    }
    Ok(TaskKind::Shell(script))
}

pub fn read_python(reader: &mut Reader) -> Result<TaskKind, String> {
    reader.required("rawScript", Language::Python).map(TaskKind::Python)
}

pub fn read_remote_shell(reader: &mut Reader) -> Result<TaskKind, String> {
    reader.pass_over(&["type"]);
    let (connection, script) = (reader.connection("datasource")?, bash("rawScript", reader)?);
    let leave_running = leaves_processes(&script);
    Ok(TaskKind::Ssh(Box::new(Ssh {
        connection,
        script: Some(script),
        file: None,
        folder: None,
        leave_running,
    })))
}

fn bash(key: &str, reader: &mut Reader) -> Result<String, String> {
    reader.task.settings.fail_fast = Some(false);
    reader.required(key, Language::Bash)
}

fn leaves_processes(script: &str) -> bool {
    let mut lines = script.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    lines.any(|line| line.ends_with('&') && !line.ends_with("&&"))
        && !lines.any(|line| line.split([' ', ';']).any(|word| word == "wait"))
}

pub fn write(task_type: &'static str, script: &str) -> Written {
    (task_type, json!({"rawScript": text::source(script)}))
}

pub fn write_remote_shell(ssh: &Ssh, writer: &Writer) -> Option<Written> {
    let (datasource, script) = (writer.datasource(&ssh.connection), text::source(ssh.script.as_ref()?));
    Some(("REMOTESHELL", json!({"type": "SSH", "datasource": datasource, "rawScript": script})))
}
