//! How a definition that was saved differs from the translation of what it became.
//!
//! It is kept in the `dolphinscheduler` keys, with a digest of that translation. Once a task has been changed in
//! another way, the digest no longer fits and the residue is ignored, so the API never shows what is not run.

use std::collections::HashMap;

use iruka_model::command;
use iruka_model::spec::Workflow;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Dag;
use crate::dag::Object;

/// The server fills these in, whatever it was given.
const BOOKKEEPING: &[&str] = &[
    "id",
    "code",
    "version",
    "projectCode",
    "projectName",
    "userId",
    "userName",
    "modifyBy",
    "operator",
    "createTime",
    "updateTime",
    "operateTime",
    "releaseState",
    "scheduleReleaseState",
    "schedule",
    "globalParamList",
    "globalParamMap",
    "taskParamList",
    "taskParamMap",
    "processDefinitionCode",
    "processDefinitionName",
    "workflowDefinitionCode",
    "workflowDefinitionName",
    "definitionDescription",
    "environmentName",
];
const PARAMS: &str = "taskParams";

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Residue {
    of: String,
    #[serde(skip_serializing_if = "Object::is_empty")]
    fields: Object,
    /// These two are about the fields of `taskParams`.
    #[serde(skip_serializing_if = "Object::is_empty")]
    params: Object,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    without: Vec<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct OfWorkflow {
    #[serde(skip_serializing_if = "Option::is_none")]
    definition: Option<Residue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schedule: Option<Residue>,
}

/// `plain` is the translation of `workflow`, and `given` what it was made from.
pub fn record(workflow: &mut Workflow, code: i64, plain: &Dag, given: &Dag) {
    let schedules = plain.schedule.as_ref().zip(given.schedule.as_ref());
    let own = OfWorkflow {
        definition: Residue::between(&plain.definition, &given.definition),
        schedule: schedules.and_then(|(plain, given)| Residue::between(plain, given)),
    };
    workflow.dolphinscheduler = (own != OfWorkflow::default()).then(|| json(&own).to_string());
    let [plain, given] =
        [plain, given].map(|dag| dag.tasks.iter().map(|task| (task.code, task)).collect::<HashMap<_, _>>());
    for (name, task) in &mut workflow.tasks {
        let code = task.code_in(code, name);
        let residue =
            plain.get(&code).zip(given.get(&code)).and_then(|(plain, given)| Residue::between(plain, given));
        task.dolphinscheduler = residue.map(|residue| json(&residue).to_string());
    }
}

pub fn restore(dag: &mut Dag, workflow: &Workflow, code: i64) {
    let own: OfWorkflow = read(&workflow.dolphinscheduler).unwrap_or_default();
    own.definition.into_iter().for_each(|residue| residue.apply(&mut dag.definition));
    own.schedule
        .zip(dag.schedule.as_mut())
        .into_iter()
        .for_each(|(residue, schedule)| residue.apply(schedule));
    let residues = workflow.tasks.iter().filter_map(|(name, task)| {
        read::<Residue>(&task.dolphinscheduler).map(|residue| (task.code_in(code, name), residue))
    });
    let mut residues: HashMap<_, _> = residues.collect();
    for task in &mut dag.tasks {
        residues.remove(&task.code).into_iter().for_each(|residue| residue.apply(task));
    }
}

/// One that a person has broken counts as none.
fn read<T: DeserializeOwned>(text: &Option<String>) -> Option<T> {
    serde_json::from_str(text.as_deref()?).ok()
}

fn json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("plain data is always JSON")
}

fn object(value: Value) -> Object {
    if let Value::Object(object) = value { object } else { Object::new() }
}

fn content(part: &impl Serialize) -> Object {
    let mut fields = object(json(part));
    fields.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
    fields
}

fn digest(content: &Object) -> String {
    command::digest(content)[..12].to_owned()
}

impl Residue {
    fn between<T: Serialize>(plain: &T, given: &T) -> Option<Self> {
        let (mut plain, mut fields) = (content(plain), content(given));
        let of = digest(&plain);
        let [plain_params, mut params] =
            [&mut plain, &mut fields].map(|part| object(part.shift_remove(PARAMS).unwrap_or_default()));
        let without: Vec<_> = plain_params.keys().filter(|key| !params.contains_key(*key)).cloned().collect();
        params.retain(|key, value| plain_params.get(key) != Some(value));
        // A field that was left out has its default, as in DolphinScheduler.
        fields.retain(|key, value| !value.is_null() && plain.get(key) != Some(value));
        (fields.len() + params.len() + without.len() > 0).then_some(Self { of, fields, params, without })
    }

    fn apply<T: Serialize + DeserializeOwned>(self, plain: &mut T) {
        if digest(&content(plain)) != self.of {
            return;
        }
        let mut whole = object(json(plain));
        whole.extend(self.fields);
        if let Some(Value::Object(params)) = whole.get_mut(PARAMS) {
            params.retain(|key, _| !self.without.contains(key));
            params.extend(self.params);
        }
        if let Ok(restored) = serde_json::from_value(whole.into()) {
            *plain = restored;
        }
    }
}
