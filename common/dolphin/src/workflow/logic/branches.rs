//! CONDITIONS and SWITCH.

use std::collections::{HashMap, HashSet};

use iruka_model::Name;
use iruka_model::spec::{Case, Check, Condition, Edge, Outcome, ParamType, Switch, Task, TaskKind};
use iruka_model::validate::quoted;
use serde_json::{Value, json};

use super::groups::{Dependence, Tree};
use super::{Reader, Writer};
use crate::dag::{Object, Property};
use crate::kinds::locals::{self, is_output};
use crate::lenient::number_in;
use crate::workflow::params::type_of;
use crate::workflow::script::{self, Operand, Type};
use crate::{Finding, Gravity, Release};

impl Reader<'_, '_> {
    pub(super) fn condition(
        &mut self,
        index: usize,
        findings: &mut Vec<Finding>,
    ) -> Result<TaskKind, String> {
        let dependence: Dependence = self.param(index, "dependence")?;
        let tree = dependence.tree(|item| {
            let is = match item.get("status").and_then(Value::as_str).unwrap_or_default() {
                "SUCCESS" => None,
                "FAILURE" => Some(Outcome::Failed),
                other => return Err(format!("it asks for the status {}", quoted(other))),
            };
            let read = self.task_coded(item.get("depTaskCode").unwrap_or(&Value::Null))?;
            self.order(read, index, findings)?;
            Ok(Tree::Leaf(Check { task: Some(self.graph.names[read].clone()), is, all: vec![], any: vec![] }))
        })?;
        let result: Object = self.param(index, "conditionResult")?;
        Ok(TaskKind::Condition(Box::new(Condition {
            when: tree.fold(|all, any| Check { task: None, is: None, all, any }),
            then: self.branch(index, result.get("successNode"), findings)?,
            otherwise: self.branch(index, result.get("failedNode"), findings)?,
        })))
    }

    pub(super) fn switch(
        &mut self,
        index: usize,
        task: &mut Task,
        findings: &mut Vec<Finding>,
    ) -> Result<TaskKind, String> {
        let result: Object = self.param(index, "switchResult")?;
        let own = locals::read(self.params(index))?;
        task.params = locals::inputs(&own, findings);
        let mut cases = Vec::new();
        for case in result.get("dependTaskList").and_then(Value::as_array).into_iter().flatten() {
            let source = case["condition"].as_str().unwrap_or_default();
            // A run adds the default to the list as a case with no condition.
            if source.trim().is_empty() {
                continue;
            }
            let condition = script::to_expression(source, &|name| self.operand(name, &own))
                .map_err(|why| format!("its condition {} cannot be translated: {why}", quoted(source)))?;
            findings.push(Finding::new(
                Gravity::Changed,
                format!("the JavaScript `{source}` became `{condition}`"),
            ));
            cases.push(Case { condition, then: self.branch(index, case.get("nextNode"), findings)? });
        }
        let mut default = self.branch(index, result.get("nextNode"), findings)?;
        if default.is_empty() {
            let message = "it has no default branch: if no case holds it now skips them all, where it failed";
            findings.push(Finding::new(Gravity::Changed, message));
        }
        if cases.is_empty() {
            cases.push(Case { condition: "true".into(), then: std::mem::take(&mut default) });
        }
        Ok(TaskKind::Switch(Box::new(Switch { cases, default })))
    }

    /// How DolphinScheduler writes the parameter's value into a condition.
    fn operand(&self, name: &str, own: &[Property]) -> Operand {
        let output = self.outputs().get(name);
        let local = own.iter().find(|local| local.prop == name && !is_output(local));
        let global = self.dag.definition.global_params.iter().find(|global| global.prop == name);
        // From 3.2 on, a global reaches a task as text whatever its type.
        let is_early = self.context.release < Release::V3_2_0;
        let kind = match output.or(local).or(global.filter(|_| is_early)).and_then(type_of) {
            Some(ParamType::Integer | ParamType::Number) => Type::Number,
            Some(ParamType::Boolean) => Type::Boolean,
            _ if is_early => Type::ByLooks,
            _ => Type::Text,
        };
        let is_filled = output.is_none() && local.or(global).is_some_and(|given| !given.value.is_empty());
        Operand { kind, may_be_empty: !is_filled && !name.starts_with("system.") }
    }

    fn task_coded(&self, code: &Value) -> Result<usize, String> {
        let found = number_in(code).ok().flatten().and_then(|code| self.graph.find(code));
        found.ok_or_else(|| {
            format!("it names the task {:.80}, which is not in the workflow", code.to_string())
        })
    }

    /// `codes` is one code or a list. An unused branch is `""` or 0.
    fn branch(
        &mut self,
        index: usize,
        codes: Option<&Value>,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Name>, String> {
        let codes = codes.map(|codes| codes.as_array().map_or(std::slice::from_ref(codes), Vec::as_slice));
        let mut names = Vec::new();
        for code in codes.into_iter().flatten().filter(|code| !matches!(number_in(code), Ok(None | Some(0))))
        {
            let target = self.task_coded(code)?;
            self.order(index, target, findings)?;
            names.push(self.graph.names[target].clone());
        }
        Ok(names)
    }

    pub(super) fn order(
        &mut self,
        earlier: usize,
        later: usize,
        findings: &mut Vec<Finding>,
    ) -> Result<(), String> {
        if self.graph.require(earlier, later)? {
            let (earlier, later) = (quoted(&self.graph.names[earlier]), quoted(&self.graph.names[later]));
            findings
                .push(Finding::new(Gravity::Changed, format!("{later} now has {earlier} in its `after`")));
        }
        Ok(())
    }
}

impl Writer<'_> {
    pub(super) fn condition(&self, name: &Name, condition: &Condition) -> Option<Value> {
        let branches = [&condition.then[..], &condition.otherwise];
        let [then, otherwise] = &self.branches(name, &branches)?[..] else { return None };
        Some(json!({
            "dependence": self.check(&condition.when)?.written()?,
            "conditionResult": {"successNode": then, "failedNode": otherwise},
        }))
    }

    fn check(&self, check: &Check) -> Option<Tree<Value>> {
        let Some(task) = &check.task else {
            let members = check.all.iter().chain(&check.any).map(|member| self.check(member));
            return Some(Tree::joined(check.all.is_empty(), members.collect::<Option<_>>()?));
        };
        let status = if check.is == Some(Outcome::Failed) { "FAILURE" } else { "SUCCESS" };
        Some(Tree::Leaf(json!({"depTaskCode": self.codes.get(&**task)?, "status": status})))
    }

    pub(super) fn switch(&self, name: &Name, switch: &Switch) -> Option<Value> {
        let branches: Vec<_> =
            switch.cases.iter().map(|case| &case.then[..]).chain([&switch.default[..]]).collect();
        let branches = self.branches(name, &branches)?;
        let next = |codes: &Vec<i64>| if let [only] = codes[..] { json!(only) } else { json!(codes) };
        let cases = switch.cases.iter().zip(&branches).map(|(case, codes)| {
            Some(json!({"condition": script::to_javascript(&case.condition)?, "nextNode": next(codes)}))
        });
        let cases = cases.collect::<Option<Vec<_>>>()?;
        Some(json!({"switchResult": {"dependTaskList": cases, "nextNode": next(branches.last()?)}}))
    }

    /// A task that follows whatever is chosen is, to DolphinScheduler, in every branch.
    fn branches(&self, name: &Name, branches: &[&[Name]]) -> Option<Vec<Vec<i64>>> {
        let followers = self.followers.get_or_init(|| {
            let mut followers = HashMap::<_, Vec<_>>::new();
            for (later, task) in &self.workflow.tasks {
                if let [Edge::Plain(earlier)] = &task.after[..] {
                    followers.entry(earlier).or_default().push(later);
                }
            }
            followers
        });
        let targets: HashSet<_> = branches.iter().copied().flatten().collect();
        let after =
            followers.get(name).filter(|_| self.context.release < Release::V3_3).into_iter().flatten();
        let always: Vec<_> = after.copied().filter(|later| !targets.contains(later)).collect();
        let codes = |branch: &&[Name]| {
            branch.iter().chain(always.iter().copied()).map(|task| self.codes.get(&**task).copied()).collect()
        };
        branches.iter().map(codes).collect()
    }
}
