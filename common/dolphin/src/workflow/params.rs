//! Global parameters, and which source of a value wins.

use indexmap::IndexMap;
use iruka_model::spec::ValueSource::{self, Outputs, Start, Task};
use iruka_model::spec::{Declaration, Param, ParamType, Workflow};
use iruka_model::validate::{is_literal, quoted};

use crate::dag::{Property, TaskDefinition};
use crate::kinds::locals::{self, is_output};
use crate::{Dag, Finding, Gravity, Release, text};

/// A value of any other type is text. Of two words for a type, the first is written.
const TYPES: [(&str, ParamType); 6] = [
    ("INTEGER", ParamType::Integer),
    ("LONG", ParamType::Integer),
    ("DOUBLE", ParamType::Number),
    ("FLOAT", ParamType::Number),
    ("BOOLEAN", ParamType::Boolean),
    ("LIST", ParamType::List),
];

pub fn type_of(property: &Property) -> Option<ParamType> {
    TYPES.iter().find(|(word, _)| property.kind.as_deref() == Some(word)).map(|&(_, kind)| kind)
}

/// A task's own parameters. If they cannot be read, translating that task says so.
pub fn declared(task: &TaskDefinition) -> Vec<Property> {
    locals::read(&task.task_params).unwrap_or_default()
}

pub fn typed(kind: ParamType, default: &str) -> Param {
    Param::Declared(Box::new(Declaration {
        kind: Some(kind),
        default: Some(default.to_owned()).filter(|default| !default.is_empty()),
        required: None,
        choices: Vec::new(),
        description: None,
    }))
}

pub fn read(globals: &[Property], findings: &mut Vec<Finding>) -> IndexMap<String, Param> {
    let mut params = IndexMap::new();
    for global in globals.iter().filter(|global| !(global.prop.is_empty() && global.value.is_empty())) {
        let (name, template) = (global.prop.trim(), text::template(&global.value));
        let typed = type_of(global).map(|kind| typed(kind, &template));
        let fitting = typed.filter(|param| !is_literal(&template) || param.check(name, &template).is_ok());
        if params.insert(name.to_owned(), fitting.unwrap_or(Param::Plain(template))).is_some() {
            let message =
                format!("the parameter {} is given twice, and the last value is kept", quoted(name));
            findings.push(Finding::new(Gravity::Changed, message));
        }
    }
    params
}

pub fn write(workflow: &Workflow) -> Vec<Property> {
    let property = |(name, param): (&String, &Param)| {
        let kind = TYPES.iter().find(|(_, kind)| *kind == param.kind()).map_or("VARCHAR", |(word, _)| word);
        Property {
            prop: name.clone(),
            direct: Some("IN".into()),
            kind: Some(kind.into()),
            value: text::source(param.template()),
        }
    };
    workflow.params.iter().map(property).collect()
}

/// Empty where the usual order ranks the sources that this workflow has in the same way.
pub fn precedence(dag: &Dag, workflow: &Workflow, release: Release) -> Vec<ValueSource> {
    let order = match release {
        Release::V1_2 | Release::V1_3 => [Task, Start, Outputs, ValueSource::Workflow],
        Release::V2_0 => [Task, Start, ValueSource::Workflow, Outputs],
        Release::V3_0 | Release::V3_2_0 => [Task, Outputs, Start, ValueSource::Workflow],
        Release::V3_2_1 => return Vec::new(),
        Release::V3_3 => [Outputs, Start, Task, ValueSource::Workflow],
    };
    let is_used = |source: &ValueSource| match source {
        Start => true,
        Task => workflow.tasks.values().any(|task| !task.params.is_empty()),
        Outputs => dag.tasks.iter().any(|task| declared(task).iter().any(is_output)),
        ValueSource::Workflow => !workflow.params.is_empty(),
    };
    let used: Vec<_> = order.into_iter().filter(is_used).collect();
    let usual = ValueSource::USUAL_ORDER.iter().filter(|source| used.contains(source));
    if usual.eq(&used) { Vec::new() } else { order.into() }
}
