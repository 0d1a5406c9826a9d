//! A task's local parameters: those that go in, and those that it passes on.

use iruka_model::Values;
use iruka_model::spec::Templates;
use iruka_model::validate::{check_values, quoted};

use crate::dag::{Object, Property};
use crate::{Finding, Gravity, lenient, text};

/// Without the blank rows that the editor leaves.
pub fn read(task_params: &Object) -> Result<Vec<Property>, String> {
    let listed = task_params.get("localParams").cloned().unwrap_or_default();
    let mut locals: Vec<Property> =
        lenient::embedded_in(listed).map_err(|error| format!("its `localParams` cannot be read: {error}"))?;
    locals.iter_mut().for_each(|local| local.prop = local.prop.trim().to_owned());
    locals.retain(|local| !(local.prop.is_empty() && local.value.is_empty()));
    Ok(locals)
}

pub fn is_output(local: &Property) -> bool {
    local.direct.as_deref() == Some("OUT")
}

/// For `params`.
pub fn inputs(locals: &[Property], findings: &mut Vec<Finding>) -> Templates {
    let usable = locals.iter().filter(|local| !is_output(local) && is_usable(local, findings));
    usable.map(|local| (local.prop.clone(), text::template(&local.value))).collect()
}

/// For `passes_on`.
pub fn outputs(locals: &[Property], findings: &mut Vec<Finding>) -> Templates {
    let usable = locals.iter().filter(|local| is_output(local) && is_usable(local, findings));
    let outputs: Templates = usable.map(|local| (local.prop.clone(), local.value.clone())).collect();
    for (name, unset) in outputs.iter().filter(|(_, unset)| text::is_expanded(unset)) {
        let (name, unset) = (quoted(name), quoted(unset));
        let message = format!("unless the task sets {name}, later tasks get the text {unset}, not its value");
        let mend = "set the output in the task, or make it a parameter of the workflow";
        findings.push(Finding::new(Gravity::Unsupported, message).mended_by(mend));
    }
    outputs
}

pub fn write(params: &Templates, passes_on: Option<&Templates>) -> Vec<Property> {
    let inputs = params.iter().map(|(name, template)| property(name, "IN", text::source(template)));
    let outputs = passes_on.into_iter().flatten().map(|(name, unset)| property(name, "OUT", unset.clone()));
    inputs.chain(outputs).collect()
}

pub fn property(name: &str, direction: &str, value: String) -> Property {
    Property { prop: name.to_owned(), direct: Some(direction.into()), kind: Some("VARCHAR".into()), value }
}

fn is_usable(local: &Property, findings: &mut Vec<Finding>) -> bool {
    let name = &local.prop;
    let (message, mend) = match check_values("parameter", &Values::from_iter([(name.clone(), String::new())]))
    {
        Err(fault) => {
            (format!("a local parameter is left out: {fault}"), "add it to `params` by another name")
        }
        Ok(()) if local.kind.as_deref() == Some("FILE") => (
            format!("the file parameter `{name}` is left out, since tasks pass on only text"),
            "write the file to shared storage, and pass on its path",
        ),
        Ok(()) => return true,
    };
    findings.push(Finding::new(Gravity::Unsupported, message).mended_by(mend));
    false
}
