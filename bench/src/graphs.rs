//! The `tasks` of each workload's workflow.

use serde_json::{Map, Value, json};

fn tasks(kind: &str, after: impl Iterator<Item = Vec<usize>>) -> Value {
    let task = |(index, after): (usize, Vec<usize>)| {
        let after: Vec<_> = after.into_iter().map(|before| format!("t{before}")).collect();
        (format!("t{index}"), json!({"after": after, kind: "true"}))
    };
    after.enumerate().map(task).collect::<Map<_, _>>().into()
}

pub fn chain(kind: &str, length: usize) -> Value {
    tasks(kind, (0..length).map(|index| index.checked_sub(1).into_iter().collect()))
}

/// One task, then `width` side by side, then one.
pub fn diamond(kind: &str, width: usize) -> Value {
    let middle = std::iter::repeat_n(vec![0], width);
    tasks(kind, [Vec::new()].into_iter().chain(middle).chain([(1..=width).collect()]))
}

/// Layers of a hundred, each task after two of the layer before.
pub fn lattice(kind: &str, size: usize) -> Value {
    let before = |index: usize| match index.checked_sub(100) {
        Some(above) => vec![above, above / 100 * 100 + (above + 1) % 100],
        None => Vec::new(),
    };
    tasks(kind, (0..size).map(before))
}
