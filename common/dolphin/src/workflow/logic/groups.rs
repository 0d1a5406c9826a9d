//! The two levels of AND and OR that CONDITIONS and DEPENDENT share, and the trees that Iruka has for them.

use iruka_model::limits;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::dag::Object;
use crate::lenient::{embedded, optional_number, word};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Dependence {
    #[serde(deserialize_with = "word")]
    relation: Option<String>,
    #[serde(deserialize_with = "embedded")]
    depend_task_list: Vec<Group>,
    #[serde(deserialize_with = "word")]
    pub failure_policy: Option<String>,
    #[serde(deserialize_with = "optional_number")]
    pub failure_waiting_time: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Group {
    #[serde(deserialize_with = "word")]
    relation: Option<String>,
    #[serde(deserialize_with = "embedded")]
    depend_item_list: Vec<Object>,
}

/// `All` of nothing always holds.
pub enum Tree<T> {
    Leaf(T),
    All(Vec<Tree<T>>),
    Any(Vec<Tree<T>>),
}

impl Dependence {
    pub fn tree<T>(
        &self,
        mut leaf: impl FnMut(&Object) -> Result<Tree<T>, String>,
    ) -> Result<Tree<T>, String> {
        let mut groups = Vec::new();
        for group in self.depend_task_list.iter().filter(|group| !group.depend_item_list.is_empty()) {
            let items = group.depend_item_list.iter().map(&mut leaf).collect::<Result<_, _>>()?;
            groups.push(Tree::joined(is_any(group.relation.as_deref())?, items));
        }
        if groups.is_empty() {
            return Err("its `dependence` names nothing".into());
        }
        Ok(Tree::joined(is_any(self.relation.as_deref())?, groups))
    }
}

fn is_any(relation: Option<&str>) -> Result<bool, String> {
    match relation {
        None | Some("AND") => Ok(false),
        Some("OR") => Ok(true),
        Some(other) => Err(format!("its `relation` is `{other:.40}`, which is neither AND nor OR")),
    }
}

impl<T> Tree<T> {
    /// The flattest tree that says it.
    pub fn joined(is_any: bool, members: Vec<Self>) -> Self {
        let mut flat = Vec::new();
        for member in members {
            match (member, is_any) {
                (Self::All(inner), false) | (Self::Any(inner), true) => flat.extend(inner),
                (member, true) if member.always_holds() => return member,
                (member, _) => flat.push(member),
            }
        }
        match flat.len() {
            1 => flat.remove(0),
            _ if is_any => Self::Any(flat),
            _ => Self::All(flat),
        }
    }

    pub fn always_holds(&self) -> bool {
        matches!(self, Self::All(members) if members.is_empty())
    }

    /// `group` is given the members of `all` and those of `any`.
    pub fn fold(self, group: fn(Vec<T>, Vec<T>) -> T) -> T {
        let folded = |members: Vec<Self>| members.into_iter().map(|member| member.fold(group)).collect();
        match self {
            Self::Leaf(leaf) => leaf,
            Self::All(members) => group(folded(members), Vec::new()),
            Self::Any(members) => group(Vec::new(), folded(members)),
        }
    }
}

impl Tree<Value> {
    /// As a `dependence`. A deeper tree is multiplied out, unless that makes it too large.
    pub fn written(&self) -> Option<Value> {
        let group = |relation, items: &[&Value]| json!({"relation": relation, "dependItemList": items});
        let as_group = |tree: &Self| {
            let (relation, members) = tree.parts();
            let leaves =
                members.iter().map(|member| if let Self::Leaf(leaf) = member { Some(leaf) } else { None });
            Some(group(relation, &leaves.collect::<Option<Vec<_>>>()?))
        };
        let (relation, members) = self.parts();
        let (relation, groups) = match (as_group(self), members.iter().map(as_group).collect()) {
            (Some(only), _) => ("AND", vec![only]),
            (None, Some(groups)) => (relation, groups),
            (None, None) => ("OR", self.alternatives()?.iter().map(|items| group("AND", items)).collect()),
        };
        Some(json!({"relation": relation, "dependTaskList": groups}))
    }

    fn parts(&self) -> (&'static str, &[Self]) {
        match self {
            Self::Leaf(_) => ("AND", std::slice::from_ref(self)),
            Self::All(members) => ("AND", members),
            Self::Any(members) => ("OR", members),
        }
    }

    /// The sets of leaves of which any one is enough.
    fn alternatives(&self) -> Option<Vec<Vec<&Value>>> {
        let size = |sets: &[Vec<&Value>]| sets.iter().map(Vec::len).sum::<usize>();
        match self {
            Self::Leaf(leaf) => Some(vec![vec![leaf]]),
            Self::Any(members) => members.iter().try_fold(Vec::new(), |mut sets, member| {
                sets.extend(member.alternatives()?);
                (size(&sets) <= limits::OPERANDS).then_some(sets)
            }),
            Self::All(members) => members.iter().try_fold(vec![Vec::new()], |sets, member| {
                let others = member.alternatives()?;
                let fits = size(&sets) * others.len() + size(&others) * sets.len() <= limits::OPERANDS;
                let pairs =
                    sets.iter().flat_map(|set| others.iter().map(move |other| [&set[..], other].concat()));
                fits.then(|| pairs.collect())
            }),
        }
    }
}
