//! The names of 3.2 and those of 3.3, which says "workflow" for "process".
//!
//! The calls are written with the first. Paths, parameters and the keys of answers get the second here.

use std::convert::Infallible;
use std::mem;
use std::sync::Arc;

use axum::Router;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::routing::MethodRouter;
use serde_json::{Map, Value};

use crate::service::Service;

/// What is below these keys is the user's own, and so are its keys.
const USERS_OWN: [&str; 7] = [
    "taskParams",
    "taskParamMap",
    "globalParams",
    "globalParamMap",
    "localParams",
    "conditionParams",
    "varPool",
];

/// What 3.3 calls a parameter or a key, if that differs.
pub fn newer(name: &str) -> Option<String> {
    let renamed = name.contains("process") || name.contains("Process");
    renamed.then(|| name.replace("process", "workflow").replace("Process", "Workflow"))
}

/// Which of them a path belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Names {
    Older,
    Newer,
    Both,
}

impl Names {
    pub fn of_path(path: &str) -> Self {
        match (path.contains("process-"), path.contains("workflow-")) {
            (true, false) => Self::Older,
            (false, true) => Self::Newer,
            _ => Self::Both,
        }
    }

    pub fn apply(self, data: &mut Value) {
        match data {
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(object) => {
                self.name_sub_workflow(object);
                let inner = object.iter_mut().filter(|(key, _)| !USERS_OWN.contains(&key.as_str()));
                inner.for_each(|(_, value)| self.apply(value));
                self.rename_keys(object);
            }
            _ => {}
        }
    }

    fn rename_keys(self, object: &mut Map<String, Value>) {
        if self == Self::Older || object.keys().all(|key| newer(key).is_none()) {
            return;
        }
        for (key, value) in mem::take(object) {
            let newer = newer(&key);
            if self == Self::Both && newer.is_some() {
                object.insert(key.clone(), value.clone());
            }
            object.insert(newer.unwrap_or(key), value);
        }
    }

    /// The one type of task that was renamed, with its one setting.
    fn name_sub_workflow(self, task: &mut Map<String, Value>) {
        let (older, newer) =
            (("SUB_PROCESS", "processDefinitionCode"), ("SUB_WORKFLOW", "workflowDefinitionCode"));
        let (from, to) = match self {
            Self::Older => (newer, older),
            Self::Newer => (older, newer),
            Self::Both => return,
        };
        if let Some(kind) = task.get_mut("taskType").filter(|kind| **kind == from.0) {
            *kind = to.0.into();
            if let Some(Value::Object(settings)) = task.get_mut("taskParams")
                && let Some(code) = settings.shift_remove(from.1)
            {
                settings.insert(to.1.to_owned(), code);
            }
        }
    }
}

impl<S: Sync> FromRequestParts<S> for Names {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of_path(parts.uri.path()))
    }
}

/// Each path is served under both of its names.
#[derive(Default)]
pub struct Routes(pub Router<Arc<Service>>);

impl Routes {
    pub fn route(self, path: &str, calls: MethodRouter<Arc<Service>>) -> Self {
        let paths = newer(path).into_iter().chain([path.to_owned()]);
        Self(paths.fold(self.0, |router, path| router.route(&path, calls.clone())))
    }

    /// Below `/projects/{project}`.
    pub fn in_project(self, path: &str, calls: MethodRouter<Arc<Service>>) -> Self {
        self.route(&format!("/projects/{{project}}{path}"), calls)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn named(names: Names, mut data: Value) -> Value {
        names.apply(&mut data);
        data
    }

    #[test]
    fn keys_are_renamed_and_what_users_wrote_is_not() {
        let own = json!({"processId": "processDefinition"});
        let data = json!([{"isSubProcess": "process", "taskParams": own}]);
        assert_eq!(named(Names::Older, data.clone()), data);
        assert_eq!(
            named(Names::Newer, data.clone()),
            json!([{"isSubWorkflow": "process", "taskParams": own}])
        );
        assert_eq!(
            named(Names::Both, data),
            json!([{"isSubProcess": "process", "isSubWorkflow": "process", "taskParams": own}])
        );
    }

    #[test]
    fn a_sub_workflow_goes_by_the_name_of_the_path() {
        let older = json!({"taskType": "SUB_PROCESS", "taskParams": {"processDefinitionCode": 7}});
        let newer = json!({"taskType": "SUB_WORKFLOW", "taskParams": {"workflowDefinitionCode": 7}});
        assert_eq!(named(Names::Newer, older.clone()), newer);
        assert_eq!(named(Names::Older, newer), older);
    }
}
