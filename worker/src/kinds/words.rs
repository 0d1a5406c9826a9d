//! Templates as the words of a command, where no value may become an option or syntax.

use iruka_expr::Word;
use iruka_model::spec::Templates;
use iruka_model::spec::jobs::Args;

use super::Task;

/// What a value may be where it stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// Anything, for the author's own program to read.
    Any,
    /// Among a launcher's options.
    Setting,
    /// For a launcher that hands it to a shell, or pastes it into SQL.
    Plain,
    /// Part of a table's or a column's name.
    Name,
}

impl Rule {
    fn check(self, word: Word) -> Result<String, String> {
        for (name, place) in &word.values {
            if let Some(problem) = self.problem(&word.text[place.clone()], place.start == 0) {
                return Err(format!(
                    "`{name}` {problem}; to use it as it is, write it in the form `!{{name}}`"
                ));
            }
        }
        Ok(word.text)
    }

    fn problem(self, value: &str, opens_word: bool) -> Option<&'static str> {
        let only = |others: &str| value.chars().all(|part| part.is_alphanumeric() || others.contains(part));
        match self {
            Self::Any => None,
            // `java` reads `@name` as a file of options.
            _ if opens_word && value.starts_with(['-', '@']) => Some("would be read as an option"),
            Self::Setting if value.contains("${") => Some("holds `${`, which the program would expand"),
            Self::Plain if !only("_-.,:/@+=") => Some("may hold only letters, digits and `_-.,:/@+=` here"),
            Self::Name if !only("_.") => {
                Some("is part of a name, and may hold only letters, digits, `_` and `.`")
            }
            _ => None,
        }
    }
}

impl Task<'_> {
    pub fn render_word(&self, template: &str, rule: Rule) -> Result<String, String> {
        rule.check(self.render(iruka_expr::render_word, template)?)
    }

    pub fn optional_word(&self, template: &Option<String>, rule: Rule) -> Result<Option<String>, String> {
        template.as_deref().map(|template| self.render_word(template, rule)).transpose()
    }

    pub fn words(&self, args: &Args, rule: Rule) -> Result<Vec<String>, String> {
        let mut words = Vec::new();
        match args {
            Args::Line(line) => words = self.render(iruka_expr::render_words, line)?,
            Args::List(templates) => {
                for template in templates {
                    let raw = template.strip_prefix("!{").and_then(|rest| rest.strip_suffix('}'));
                    if raw.is_some_and(iruka_expr::is_name) {
                        words.extend(self.render(iruka_expr::render_words, template)?);
                    } else {
                        words.push(self.render(iruka_expr::render_word, template)?);
                    }
                }
            }
        }
        words.into_iter().map(|word| rule.check(word)).collect()
    }

    /// Each as `name=value`.
    pub fn pairs(&self, templates: &Templates, rule: Rule) -> Result<Vec<String>, String> {
        templates
            .iter()
            .map(|(name, template)| self.render_word(&format!("{name}={template}"), rule))
            .collect()
    }

    /// A file as a word of its own, or as an item of a list with this separator.
    pub fn path(&self, path: &str, separator: Option<char>) -> Result<String, String> {
        let file = self.file(path)?;
        if let Some(separator) = separator.filter(|separator| file.contains(*separator)) {
            return Err(format!("`{path}` cannot be in a list of files, since it holds `{separator}`"));
        }
        Ok(if file.starts_with(['-', '@']) { format!("./{file}") } else { file })
    }

    pub fn paths(&self, paths: &[String], separator: char) -> Result<Option<String>, String> {
        let files = paths.iter().map(|path| self.path(path, Some(separator)));
        Ok(joined(files.collect::<Result<_, _>>()?, separator))
    }

    /// The template that is written in the task, or else the one in its file.
    pub fn template(&self, text: &Option<String>, file: &Option<String>) -> Result<String, String> {
        match (text, file) {
            (None, Some(file)) => self.file_text(file),
            _ => Ok(text.clone().unwrap_or_default()),
        }
    }

    /// Fails if a value in the template holds text that the program would expand in its turn.
    pub fn keep_out(&self, template: &str, syntax: &str, program: &str) -> Result<(), String> {
        let Word { text, values } = self.render(iruka_expr::render_word, template)?;
        let overlaps = |place: &std::ops::Range<usize>| {
            let around = text.floor_char_boundary(place.start.saturating_sub(syntax.len() - 1))
                ..text.ceil_char_boundary(place.end + syntax.len() - 1);
            !place.is_empty() && text[around].contains(syntax)
        };
        match values.iter().find(|(_, place)| overlaps(place)) {
            Some((name, _)) => Err(format!("`{name}` holds `{syntax}`, which {program} would expand")),
            None => Ok(()),
        }
    }
}

/// `None` if there are no items.
pub fn joined(items: Vec<String>, separator: char) -> Option<String> {
    (!items.is_empty()).then(|| items.join(separator.encode_utf8(&mut [0; 4])))
}

/// The arguments of a command, as they are put together.
#[derive(Default)]
pub struct Line(pub Vec<String>);

impl Line {
    pub fn add<T: Into<String>>(&mut self, words: impl IntoIterator<Item = T>) -> &mut Self {
        self.0.extend(words.into_iter().map(Into::into));
        self
    }

    pub fn flag(&mut self, flag: &str, is_set: bool) -> &mut Self {
        self.add(is_set.then_some(flag))
    }

    /// The option before each of its values.
    pub fn option<T: Into<String>>(
        &mut self,
        option: &str,
        values: impl IntoIterator<Item = T>,
    ) -> &mut Self {
        self.add(values.into_iter().flat_map(|value| [option.to_owned(), value.into()]))
    }
}
