use super::names::check_parameter;
use super::{Mistake, Place, cycles, quoted, size};
use crate::spec::Templates;
use crate::{Values, limits};

/// Checks the parameters that start a run, or an attempt's outputs. `what` is "parameter" or "output".
pub fn check_values(what: &str, values: &Values) -> Result<(), String> {
    for (name, value) in values {
        check_value(what, name, value)?;
    }
    check_total(what, values)
}

fn check_value(what: &str, name: &str, value: &str) -> Result<(), String> {
    check_parameter(what, name)?;
    if value.len() > limits::VALUE_BYTES {
        Err(format!("the {what} {} is larger than the limit of {}", quoted(name), size(limits::VALUE_BYTES)))
    } else if value.contains('\0') {
        Err(format!("the {what} {} cannot contain a NUL character", quoted(name)))
    } else {
        Ok(())
    }
}

fn check_total<'a>(
    what: &str,
    values: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Result<(), String> {
    let bytes: usize = values.into_iter().map(|(name, value)| name.len() + value.len()).sum();
    if bytes > limits::VALUES_BYTES {
        return Err(format!(
            "the {what}s together are larger than the limit of {}",
            size(limits::VALUES_BYTES)
        ));
    }
    Ok(())
}

pub(super) fn check_workflow(params: &Templates, place: &Place, mistakes: &mut Vec<Mistake>) {
    check_definitions(params, uses(params).collect(), place, mistakes);
}

/// In a task's parameter its own name means the value from the next lower source, which is no circle.
pub(super) fn check_task(params: &Templates, place: &Place, mistakes: &mut Vec<Mistake>) {
    check_definitions(params, uses(params).filter(|(user, used)| user != used).collect(), place, mistakes);
}

/// Pairs each parameter with every parameter beside it that its definition names.
fn uses(params: &Templates) -> impl Iterator<Item = (u32, u32)> {
    params.values().zip(0..).flat_map(move |(template, user)| {
        iruka_expr::references(template)
            .filter_map(move |name| Some((user, params.get_index_of(name)? as u32)))
    })
}

fn check_definitions(params: &Templates, uses: Vec<(u32, u32)>, place: &Place, mistakes: &mut Vec<Mistake>) {
    for (name, template) in params {
        mistakes.extend(place.key(name).check(check_value("parameter", name, template)));
    }
    mistakes.extend(place.check(check_total("parameter", params)));
    let name = |index: u32| params.get_index(index as usize).expect("an index of this map").0.as_str();
    for cycle in cycles::find(params.len(), &uses) {
        let first = name(cycle[0]);
        mistakes.push(place.key(first).mistake(format!(
            "the parameter {} is defined in terms of itself: {}",
            quoted(first),
            cycles::describe(&cycle, name)
        )));
    }
}
