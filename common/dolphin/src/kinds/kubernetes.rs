//! K8S.

use iruka_model::spec::{Kubernetes, NodeOperator, NodeRule, PullPolicy, TaskKind};
use iruka_model::validate::{check_variable, quoted};
use serde::Deserialize;
use serde_json::{Value, json};

use super::language::Language;
use super::reader::Reader;
use super::statements::split_outside;
use super::writer::{Written, source, sources};
use crate::{lenient, text};

const PULL_POLICIES: [(PullPolicy, &str); 3] = [
    (PullPolicy::Always, "Always"),
    (PullPolicy::IfNotPresent, "IfNotPresent"),
    (PullPolicy::Never, "Never"),
];
const OPERATORS: [(NodeOperator, &str); 6] = [
    (NodeOperator::In, "In"),
    (NodeOperator::NotIn, "NotIn"),
    (NodeOperator::Exists, "Exists"),
    (NodeOperator::Missing, "DoesNotExist"),
    (NodeOperator::Above, "Gt"),
    (NodeOperator::Below, "Lt"),
];
/// Each with the field that requests it, and that field's unit.
const AMOUNTS: [(&str, &str, &str); 2] = [("cpu", "minCpuCores", ""), ("memory", "minMemorySpace", "Mi")];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Namespace {
    #[serde(deserialize_with = "lenient::optional_text")]
    pub name: Option<String>,
    #[serde(deserialize_with = "lenient::optional_text")]
    cluster: Option<String>,
}

/// A label, or a rule for one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Label {
    #[serde(alias = "key", deserialize_with = "lenient::text")]
    label: String,
    #[serde(deserialize_with = "lenient::text")]
    operator: String,
    #[serde(alias = "values", deserialize_with = "lenient::text")]
    value: String,
}

impl Namespace {
    pub fn read(reader: &mut Reader) -> Result<Self, String> {
        match reader.text("namespace") {
            Some(text) if text.trim_start().starts_with('{') => serde_json::from_str(&text)
                .map_err(|error| format!("its `namespace` cannot be read: {error}")),
            name => Ok(Self { name, cluster: None }),
        }
    }
}

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    let Namespace { name, cluster } = Namespace::read(reader)?;
    let cluster =
        cluster.filter(|cluster| !cluster.is_empty()).map(|cluster| super::connection_name(&cluster));
    let pull_policy = reader.word("imagePullPolicy");
    reader.pass_over(&["type"]);
    let mut job = Kubernetes {
        connection: reader.connection("datasource").ok().or(cluster),
        namespace: name.filter(|name| !name.is_empty()).map(|name| text::template(&name)),
        image: reader.setting("image").ok_or("its `image` is empty")?,
        command: words("command", reader)?,
        args: words("args", reader)?,
        pull_policy: named(&PULL_POLICIES, &pull_policy),
        pull_secret: reader.setting("pullSecret"),
        ..Kubernetes::default()
    };
    for (resource, key, unit) in AMOUNTS {
        let Some(written) = reader.text(key) else { continue };
        let amount: f64 = written.trim().parse().map_err(|_| format!("its `{key}` is no number"))?;
        if amount > 0.0 {
            job.requests.insert(resource.to_owned(), format!("{amount}{unit}"));
            job.limits.insert(resource.to_owned(), format!("{}{unit}", 2.0 * amount));
        }
    }
    for Label { label, value, .. } in labels("customizedLabels", reader)? {
        job.labels.insert(label, reader.translate(&value, Language::Plain));
    }
    for Label { label, operator, value } in labels("nodeSelectors", reader)? {
        let operator = named(&OPERATORS, &operator)
            .ok_or_else(|| format!("{} cannot select a node", quoted(&operator)))?;
        let values = value.split(',').map(str::trim).filter(|value| !value.is_empty()).map(text::template);
        let operator = Some(operator).filter(|operator| *operator != NodeOperator::In);
        job.node_affinity.push(NodeRule { label, operator, values: values.collect() });
    }
    export_parameters(reader);
    Ok(TaskKind::Kubernetes(Box::new(job)))
}

fn named<T: Copy>(table: &[(T, &str)], word: &str) -> Option<T> {
    table.iter().find(|(_, name)| name.eq_ignore_ascii_case(word)).map(|(value, _)| *value)
}

fn name_in<T: PartialEq>(table: &[(T, &'static str)], value: Option<T>) -> Option<&'static str> {
    table.iter().find(|(other, _)| Some(other) == value.as_ref()).map(|(_, name)| *name)
}

fn labels(key: &str, reader: &mut Reader) -> Result<Vec<Label>, String> {
    Ok(reader.parsed::<Vec<Label>>(key)?.into_iter().filter(|entry| !entry.label.is_empty()).collect())
}

/// A list in JSON, or in YAML with an item to a line or in brackets.
fn words(key: &str, reader: &mut Reader) -> Result<Vec<String>, String> {
    let list = reader.text(key).unwrap_or_default();
    let scalar = |item: &str| match item.strip_prefix('\'').and_then(|item| item.strip_suffix('\'')) {
        Some(inside) => inside.replace("''", "'"),
        None => serde_json::from_str(item).unwrap_or_else(|_| item.to_owned()),
    };
    let in_brackets = list.trim().strip_prefix('[').and_then(|list| list.strip_suffix(']'));
    let words: Option<Vec<String>> = match (serde_json::from_str::<Vec<Value>>(&list), in_brackets) {
        (Ok(items), _) => items.into_iter().map(lenient::text_in).collect(),
        (_, Some(items)) => Some(split_outside(items, |part| part == ',').into_iter().map(scalar).collect()),
        _ => {
            let lines = list.lines().map(str::trim).filter(|line| !line.is_empty());
            lines.map(|line| Some(scalar(line.strip_prefix("- ")?.trim()))).collect()
        }
    };
    let words = words.ok_or_else(|| format!("its `{key}` is no list of words"))?;
    Ok(words.iter().map(|word| reader.translate(word, Language::Plain)).collect())
}

/// DolphinScheduler gives the container every parameter as a variable.
fn export_parameters(reader: &mut Reader) {
    let globals = reader.scope.declared.all_globals.iter().map(|global| &global.prop);
    let names = globals.chain(reader.task.params.keys()).filter(|name| check_variable(name).is_ok());
    reader.task.env.extend(names.map(|name| (name.clone(), format!("${{{name}}}"))));
    reader.task.env.insert("taskInstanceId".to_owned(), "${system.task.instance.id}".to_owned());
}

pub fn write(job: &Kubernetes) -> Written {
    let list =
        |words: &[String]| if words.is_empty() { String::new() } else { json!(sources(words)).to_string() };
    let labels =
        job.labels.iter().map(|(label, value)| json!({"label": label, "value": text::source(value)}));
    let required = job
        .node_selector
        .iter()
        .map(|(key, value)| json!({"key": key, "operator": "In", "values": text::source(value)}));
    let rules = job.node_affinity.iter().map(|rule| {
        let operator = name_in(&OPERATORS, Some(rule.operator.unwrap_or_default()));
        json!({"key": rule.label, "operator": operator, "values": sources(&rule.values).join(",")})
    });
    let mut fields = json!({
        "namespace": json!({"name": source(&job.namespace), "cluster": job.connection}).to_string(),
        "image": text::source(&job.image),
        "imagePullPolicy": name_in(&PULL_POLICIES, job.pull_policy),
        "pullSecret": source(&job.pull_secret),
        "command": list(&job.command),
        "args": list(&job.args),
        "customizedLabels": Vec::from_iter(labels),
        "nodeSelectors": Vec::from_iter(required.chain(rules)),
    });
    for (resource, key, _) in AMOUNTS {
        fields[key] = job.requests.get(resource).and_then(|quantity| amount(quantity)).unwrap_or(0.0).into();
    }
    ("K8S", fields)
}

/// In cores or in Mi.
fn amount(quantity: &str) -> Option<f64> {
    let number = quantity.trim_end_matches(char::is_alphabetic);
    let amount: f64 = number.parse().ok()?;
    match &quantity[number.len()..] {
        "" | "Mi" => Some(amount),
        "m" => Some(amount / 1000.0),
        "Gi" => Some(amount * 1024.0),
        _ => None,
    }
}
