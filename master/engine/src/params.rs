//! Which value a name has. Highest first: the start, the task, upstream outputs, the workflow.

use std::collections::BTreeMap;

use iruka_model::spec::{Templates, Workflow};
use iruka_model::{TaskIndex, Values, limits, validate};

use crate::run::Run;

/// Renders the workflow's parameters, except those that the start overrides.
pub fn of_run(workflow: &Workflow, start: &Values) -> Result<Values, String> {
    validate::check_values("parameter", start)?;
    let wanted = workflow.params.keys().map(String::as_str).filter(|&name| !start.contains_key(name));
    resolve(wanted.collect(), start, &workflow.params, |_| None)
}

/// The values of the names that a task uses. All its predecessors have ended.
pub fn of_task(run: &mut Run, task: TaskIndex) -> Result<Values, String> {
    let Run { workflow, record, tasks, outputs, .. } = run;
    let spec = workflow.task(task);
    let wanted = spec.templates().flat_map(iruka_expr::references).collect();
    resolve(wanted, &record.start_params, &spec.params, |name| {
        outputs.visible_to(workflow, tasks, task, name).or(record.params.get(name)).cloned()
    })
}

/// Looks each name up in `above`, else renders its definition, else asks `below`. A name that none of them
/// knows is left out. Definitions may use each other; validation has ruled out circles.
fn resolve<'a>(
    wanted: Vec<&'a str>,
    above: &Values,
    definitions: &'a Templates,
    mut below: impl FnMut(&str) -> Option<String>,
) -> Result<Values, String> {
    let mut known: BTreeMap<&str, Option<String>> = BTreeMap::new();
    let mut bytes = 0;
    let mut unresolved = wanted.clone();
    while let Some(name) = unresolved.pop() {
        if known.contains_key(name) {
            continue;
        }
        let value = match (above.get(name), definitions.get(name)) {
            (Some(value), _) => Some(value.clone()),
            (None, None) => below(name),
            (None, Some(definition)) => {
                let is_missing = |used: &&str| *used != name && !known.contains_key(used);
                let missing: Vec<_> = iruka_expr::references(definition).filter(is_missing).collect();
                if !missing.is_empty() {
                    unresolved.push(name);
                    unresolved.extend(missing);
                    continue;
                }
                // A definition that names itself builds on the value it overrides.
                let names_itself = iruka_expr::references(definition).any(|used| used == name);
                known.insert(name, names_itself.then(|| below(name)).flatten());
                let lookup = |used: &str| known.get(used)?.as_deref();
                let rendered = iruka_expr::render_text(definition, &lookup, limits::VALUE_BYTES);
                Some(rendered.map_err(|error| format!("parameter `{name}`: {error}"))?)
            }
        };
        bytes += value.as_ref().map_or(0, String::len);
        if bytes > limits::VALUES_BYTES {
            let limit = limits::VALUES_BYTES >> 20;
            return Err(format!("with `{name}`, the parameters in use pass the limit of {limit} MiB"));
        }
        known.insert(name, value);
    }
    Ok(wanted.into_iter().filter_map(|name| Some((name.to_owned(), known.remove(name)??))).collect())
}
