//! JAVA.

use iruka_model::spec::TaskKind;
use iruka_model::spec::jobs::Java;
use serde_json::json;

use super::language::Language;
use super::reader::Reader;
use super::writer::{Writer, Written, file, line, source};
use crate::{Gravity, Release};

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    let mut java = Java { args: reader.args("mainArgs"), jvm: reader.args("jvmArgs"), ..Java::default() };
    if reader.word("runType").ends_with("JAR") {
        // The editor's sample program stays there.
        reader.pass_over(&["rawScript"]);
        java.jar = Some(reader.main_file()?);
        java.class = reader.setting("mainClass");
    } else {
        java.source = Some(reader.required("rawScript", Language::Java)?);
    }
    let is_jar = |path: &mut String| path.ends_with(".jar");
    if reader.flag("isModulePath") {
        java.modules = reader.resources.extract_if(.., is_jar).collect();
    } else if java.jar.is_none() || java.class.is_some() {
        java.classpath = reader.resources.extract_if(.., is_jar).collect();
    }
    if !java.jvm.is_empty() && reader.context.release < Release::V3_3 {
        reader.report(
            Gravity::Changed,
            "`jvmArgs` now go to the JVM, where DolphinScheduler gives them to the program",
            "if the program reads them, move them from `jvm` to `args`",
        );
    }
    Ok(TaskKind::Java(Box::new(java)))
}

pub fn write<'a>(java: &'a Java, writer: &mut Writer<'a>) -> Option<Written> {
    java.jar.as_ref().or(java.source.as_ref())?;
    writer.add_resources(&java.classpath);
    writer.add_resources(&java.modules);
    let fields = json!({
        "runType": if java.jar.is_some() { "JAR" } else { "JAVA" },
        "mainJar": file(java.jar.as_ref()),
        "mainClass": source(&java.class.clone().filter(|_| java.jar.is_some())),
        "rawScript": source(&java.source),
        "mainArgs": line(&java.args),
        "jvmArgs": line(&java.jvm),
        "isModulePath": !java.modules.is_empty(),
    });
    Some(("JAVA", fields))
}
