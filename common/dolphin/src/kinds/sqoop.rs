//! SQOOP.

use iruka_model::spec::jobs::{Direction, FileFormat, HiveTable, Sqoop};
use iruka_model::spec::{TaskKind, Templates};
use serde_json::{Value, json};

use super::language::Language;
use super::reader::Reader;
use super::scripts::shell_in;
use super::statements::dialect;
use super::writer::{Writer, Written, count, joined, line, properties, source, sources};
use crate::dag::{Object, Property};
use crate::{lenient, text};

const FORMATS: [(FileFormat, &str); 4] = [
    (FileFormat::Text, "--as-textfile"),
    (FileFormat::Sequence, "--as-sequencefile"),
    (FileFormat::Avro, "--as-avrodatafile"),
    (FileFormat::Parquet, "--as-parquetfile"),
];

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    if reader.word("jobType") == "CUSTOM" {
        reader.pass_over(&[
            "modelType",
            "sourceType",
            "targetType",
            "sourceParams",
            "targetParams",
            "concurrency",
        ]);
        return shell_in("customShell", reader);
    }
    let (source_type, target_type) = (reader.word("sourceType"), reader.word("targetType"));
    for key in ["sourceParams", "targetParams"] {
        let fields: Object = reader.parsed(key)?;
        reader.fields.extend(fields);
    }
    reader.pass_over(&["srcType", "targetType"]);
    let mut sqoop = Sqoop {
        mappers: reader.count("concurrency"),
        field_separator: separator("fieldsTerminated", reader),
        line_separator: separator("linesTerminated", reader),
        ..Sqoop::default()
    };
    let split_by =
        reader.setting("splitBy").filter(|_| sqoop.mappers.as_ref().is_some_and(|count| count != "1"));
    sqoop.submission.name = reader.setting("jobName");
    sqoop.submission.conf = reader.properties("hadoopCustomParams")?;
    let advanced = reader.parsed::<Vec<Property>>("sqoopAdvancedParams")?.into_iter();
    let advanced = joined(advanced.flat_map(|option| [option.prop, option.value]));
    sqoop.submission.options = reader.line("sqoopAdvancedParams", &advanced);
    match (&*reader.word("modelType"), &*source_type, &*target_type) {
        ("IMPORT", database, files @ ("HIVE" | "HDFS")) => {
            sqoop.split_by = split_by;
            from_database(database, &mut sqoop, reader)?;
            if files == "HIVE" { into_hive(&mut sqoop, reader)? } else { into_folder(&mut sqoop, reader) }
        }
        ("EXPORT", files @ ("HIVE" | "HDFS"), _) => {
            sqoop.hive = (files == "HIVE").then(|| hive_table(reader));
            sqoop.directory = (files == "HDFS").then(|| reader.setting("exportDir")).flatten();
            into_database(&mut sqoop, reader)?;
        }
        _ => {
            return Err(
                "Sqoop imports from a database into Hive or HDFS, or exports the other way".to_owned()
            );
        }
    }
    Ok(TaskKind::Sqoop(Box::new(sqoop)))
}

/// It may be a blank.
fn separator(key: &str, reader: &mut Reader) -> Option<String> {
    lenient::text_in(reader.take(key)).filter(|text| !text.is_empty()).map(|text| text::template(&text))
}

fn names(key: &str, reader: &mut Reader) -> Vec<String> {
    let list = reader.text(key).unwrap_or_default();
    let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
    names.map(|name| reader.translate(name, Language::Name)).collect()
}

fn from_database(database_type: &str, sqoop: &mut Sqoop, reader: &mut Reader) -> Result<(), String> {
    sqoop.connection = reader.connection("srcDatasource")?;
    let has_columns = reader.flag("srcColumnType");
    if reader.flag("srcQueryType") {
        sqoop.query = Some(reader.required("srcQuerySql", Language::Sql(dialect(database_type)))?);
    } else {
        sqoop.table = Some(reader.required("srcTable", Language::Name)?);
        sqoop.columns = if has_columns { names("srcColumns", reader) } else { Vec::new() };
    }
    sqoop.java_types = reader.properties("mapColumnJava")?;
    Ok(())
}

fn hive_table(reader: &mut Reader) -> HiveTable {
    HiveTable {
        database: reader.template("hiveDatabase", Language::Name),
        table: reader.template("hiveTable", Language::Name),
        partition: {
            let keys = names("hivePartitionKey", reader);
            let values = reader.setting("hivePartitionValue").unwrap_or_default();
            let values = values.splitn(keys.len(), ',').filter(|value| !value.is_empty());
            keys.into_iter().zip(values.map(str::to_owned)).collect()
        },
        ..HiveTable::default()
    }
}

fn into_hive(sqoop: &mut Sqoop, reader: &mut Reader) -> Result<(), String> {
    let dropped = reader.flag("dropDelimiter").then(String::new);
    let hive = HiveTable {
        types: reader.properties("mapColumnHive")?,
        create: reader.flag("createHiveTable"),
        overwrite: reader.flag("hiveOverWrite"),
        replace_delimiters: separator("replaceDelimiter", reader).or(dropped),
        ..hive_table(reader)
    };
    sqoop.directory = reader.setting("hiveTargetDir");
    sqoop.delete_directory = hive.overwrite;
    sqoop.hive = Some(hive);
    Ok(())
}

fn into_folder(sqoop: &mut Sqoop, reader: &mut Reader) {
    let file_type = reader.word("fileType");
    sqoop.format =
        FORMATS.into_iter().find(|(_, flag)| flag.eq_ignore_ascii_case(&file_type)).map(|(format, _)| format);
    sqoop.directory = reader.setting("targetPath");
    sqoop.delete_directory = reader.flag("deleteTargetDir");
    sqoop.compression = reader.setting("compressionCodec");
    sqoop.null_text = Some("NULL".to_owned());
}

fn into_database(sqoop: &mut Sqoop, reader: &mut Reader) -> Result<(), String> {
    sqoop.direction = Direction::Export;
    sqoop.connection = reader.connection("targetDatasource")?;
    sqoop.table = Some(reader.required("targetTable", Language::Name)?);
    sqoop.columns = names("targetColumns", reader);
    let allows_insert = reader.word("targetUpdateMode") == "ALLOWINSERT";
    if reader.flag("isUpdate") {
        sqoop.update_key = names("targetUpdateKey", reader);
        sqoop.insert_missing = allows_insert && !sqoop.update_key.is_empty();
    }
    Ok(())
}

pub fn write(sqoop: &Sqoop, writer: &Writer) -> Written {
    let files = if sqoop.hive.is_some() { "HIVE" } else { "HDFS" };
    let database = writer.database_type(&sqoop.connection);
    let ((source_type, source_params), (target_type, mut target_params)) = match sqoop.direction {
        Direction::Import => ((database, database_source(sqoop, writer)), (files, files_target(sqoop))),
        Direction::Export => ((files, files_source(sqoop)), (database, database_target(sqoop, writer))),
    };
    target_params["fieldsTerminated"] = source(&sqoop.field_separator).into();
    target_params["linesTerminated"] = source(&sqoop.line_separator).into();
    let options = Some(line(&sqoop.submission.options)).filter(|options| !options.is_empty());
    let advanced = options.as_deref().map(|options| options.split_once(' ').unwrap_or((options, "")));
    let advanced = advanced.map(|(first, rest)| super::locals::property(first, "IN", rest.to_owned()));
    let fields = json!({
        "jobType": "TEMPLATE",
        "jobName": source(&sqoop.submission.name),
        "modelType": sqoop.direction,
        "concurrency": count(&sqoop.mappers),
        "splitBy": source(&sqoop.split_by),
        "hadoopCustomParams": properties(&sqoop.submission.conf),
        "sqoopAdvancedParams": Vec::from_iter(advanced),
        "sourceType": source_type,
        "sourceParams": source_params.to_string(),
        "targetType": target_type,
        "targetParams": target_params.to_string(),
    });
    ("SQOOP", fields)
}

fn database_source(sqoop: &Sqoop, writer: &Writer) -> Value {
    json!({
        "srcDatasource": writer.datasource(&sqoop.connection),
        "srcQueryType": u8::from(sqoop.query.is_some()).to_string(),
        "srcTable": source(&sqoop.table),
        "srcQuerySql": source(&sqoop.query),
        "srcColumnType": u8::from(!sqoop.columns.is_empty()).to_string(),
        "srcColumns": sources(&sqoop.columns).join(","),
        "mapColumnHive": properties(sqoop.hive.as_ref().map_or(&Templates::new(), |hive| &hive.types)),
        "mapColumnJava": properties(&sqoop.java_types),
    })
}

fn database_target(sqoop: &Sqoop, writer: &Writer) -> Value {
    json!({
        "targetDatasource": writer.datasource(&sqoop.connection),
        "targetTable": source(&sqoop.table),
        "targetColumns": sources(&sqoop.columns).join(","),
        "isUpdate": !sqoop.update_key.is_empty(),
        "targetUpdateKey": sources(&sqoop.update_key).join(","),
        "targetUpdateMode": if sqoop.insert_missing { "allowinsert" } else { "updateonly" },
    })
}

fn files_source(sqoop: &Sqoop) -> Value {
    let Some(hive) = &sqoop.hive else { return json!({"exportDir": source(&sqoop.directory)}) };
    json!({
        "hiveDatabase": source(&hive.database),
        "hiveTable": source(&hive.table),
        "hivePartitionKey": Vec::from_iter(hive.partition.keys().cloned()).join(","),
        "hivePartitionValue": Vec::from_iter(hive.partition.values().map(|value| text::source(value))).join(","),
    })
}

fn files_target(sqoop: &Sqoop) -> Value {
    let Some(hive) = &sqoop.hive else {
        return json!({
            "targetPath": source(&sqoop.directory),
            "deleteTargetDir": sqoop.delete_directory,
            "compressionCodec": source(&sqoop.compression),
            "fileType": FORMATS.iter().find(|(format, _)| Some(*format) == sqoop.format).map(|(_, flag)| flag),
        });
    };
    let mut fields = files_source(sqoop);
    fields["createHiveTable"] = hive.create.into();
    fields["hiveOverWrite"] = hive.overwrite.into();
    fields["dropDelimiter"] = (hive.replace_delimiters.as_deref() == Some("")).into();
    fields["replaceDelimiter"] = source(&hive.replace_delimiters).into();
    fields["hiveTargetDir"] = source(&sqoop.directory).into();
    fields
}
