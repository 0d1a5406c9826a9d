//! Names that DolphinScheduler allows and Iruka does not.

use std::collections::HashSet;

use iruka_model::validate::check_name;
use iruka_model::{Name, limits};

use crate::dag::TaskDefinition;

/// The nearest name that a `what` may have, such as a "workflow" or a "task".
pub fn fit_name(what: &str, text: &str) -> Name {
    if check_name(what, text).is_ok() {
        return text.into();
    }
    let is_unfit = |letter: char| letter.is_control() || (letter == '/' && what != "task");
    let letters = text.trim().chars().map(|letter| if is_unfit(letter) { '_' } else { letter });
    let name: String = letters.take(limits::NAME_CHARS).collect();
    match name.trim_end() {
        name if check_name(what, name).is_ok() => name.into(),
        _ => "unnamed".into(),
    }
}

/// A task whose name is taken gets its code added.
pub fn of_tasks(tasks: &[&TaskDefinition]) -> Vec<Name> {
    let fitted: Vec<_> = tasks.iter().map(|task| fit_name("task", &task.name)).collect();
    let wanted: HashSet<_> = fitted.iter().cloned().collect();
    let mut taken = HashSet::new();
    let unique = |(name, task): (Name, &&TaskDefinition)| {
        if taken.insert(name.clone()) {
            return name;
        }
        let stem: String = name.chars().take(limits::NAME_CHARS - 32).collect();
        let first = format!("{stem}_{}", task.code);
        let others = (2..).map(|count| format!("{first}_{count}"));
        let mut candidates = std::iter::once(first.clone()).chain(others).map(Name::from);
        candidates.find(|name| !wanted.contains(name) && taken.insert(name.clone())).expect("numbers go on")
    };
    fitted.into_iter().zip(tasks).map(unique).collect()
}

/// Text for people to read. An empty one is none.
pub fn prose(text: Option<&str>) -> Option<String> {
    let text = text.filter(|text| !text.trim().is_empty())?;
    Some(text.replace("\r\n", "\n").replace('\0', ""))
}

/// DolphinScheduler's `default` is the lack of a choice.
pub fn chosen(name: Option<&str>) -> Option<&str> {
    name.map(str::trim).filter(|name| !matches!(*name, "" | "default"))
}
