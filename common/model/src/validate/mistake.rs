use crate::Name;
use crate::spec::Segment;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Mistake {
    /// The way from the top of the document to what is wrong.
    pub path: Vec<Step>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Name),
    Index(usize),
    /// A byte of the text that the steps before lead to.
    Byte(usize),
}

/// A path that lives on the stack, and so costs nothing until there is a mistake.
///
/// What is missing is blamed on the key or item that should be there. The reader then stays silent if it has
/// itself found fault with that map or list, as it has with a misspelt key.
pub(super) enum Place<'a> {
    Top,
    Key(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
}

impl Place<'_> {
    pub fn key<'a>(&'a self, key: &'a str) -> Place<'a> {
        Place::Key(self, key)
    }

    pub fn index(&self, index: usize) -> Place<'_> {
        Place::Index(self, index)
    }

    /// Gives `action` the place that `path` leads to from here.
    pub fn follow(&self, path: &[Segment], action: &mut dyn FnMut(&Place)) {
        match path.split_first() {
            None => action(self),
            Some((Segment::Key(key), rest)) => self.key(key).follow(rest, action),
            Some((Segment::Index(index), rest)) => self.index(*index).follow(rest, action),
        }
    }

    pub fn mistake(&self, message: String) -> Mistake {
        Mistake { path: self.path(), message }
    }

    pub fn mistake_at(&self, byte: usize, message: String) -> Mistake {
        let mut path = self.path();
        path.push(Step::Byte(byte));
        Mistake { path, message }
    }

    pub fn check(&self, verdict: Result<(), String>) -> Option<Mistake> {
        verdict.err().map(|message| self.mistake(message))
    }

    fn path(&self) -> Vec<Step> {
        let (parent, step) = match *self {
            Self::Top => return Vec::new(),
            Self::Key(parent, key) => (parent, Step::Key(key.into())),
            Self::Index(parent, index) => (parent, Step::Index(index)),
        };
        let mut path = parent.path();
        path.push(step);
        path
    }
}
