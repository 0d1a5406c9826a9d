//! Takes the fields of `taskParams` one by one, so that those that nothing took can be reported.

use std::collections::HashSet;

use iruka_model::Name;
use iruka_model::spec::jobs::Args;
use iruka_model::spec::{Task, Templates};
use iruka_model::validate::quoted;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::language::Language;
use super::scope::{Known, Scope, is_variable};
use crate::dag::{Object, Property};
use crate::text::{self, Piece};
use crate::{Context, Finding, Gravity, Numbered, lenient};

pub struct Reader<'a> {
    pub name: &'a str,
    pub fields: Object,
    pub context: Context<'a>,
    pub locals: &'a [Property],
    /// Its OUT parameters.
    pub outputs: Templates,
    pub scope: Scope<'a>,
    /// The files of `resourceList` that no key of the kind has taken.
    pub resources: Vec<String>,
    /// The id and the path of each of those.
    pub resource_ids: Vec<(i64, String)>,
    pub task: &'a mut Task,
    pub findings: &'a mut Vec<Finding>,
    pub reported_raw: HashSet<String>,
}

impl Reader<'_> {
    pub fn take(&mut self, key: &str) -> Value {
        self.fields.shift_remove(key).unwrap_or_default()
    }

    /// For fields that the editor fills in and that DolphinScheduler does not read either, as the task is set up.
    pub fn pass_over(&mut self, keys: &[&str]) {
        keys.iter().for_each(|key| drop(self.take(key)));
    }

    /// Takes a field under the name that another release has for it.
    pub fn alias(&mut self, other: &str, key: &str) {
        if self.fields.get(key).is_none_or(is_empty) && self.fields.contains_key(other) {
            let value = self.take(other);
            self.fields.insert(key.to_owned(), value);
        }
    }

    /// `None` if it is blank.
    pub fn text(&mut self, key: &str) -> Option<String> {
        lenient::text_in(self.take(key)).filter(|text| !text.trim().is_empty())
    }

    /// One of a fixed set, in capitals.
    pub fn word(&mut self, key: &str) -> String {
        self.text(key).unwrap_or_default().trim().to_ascii_uppercase()
    }

    pub fn flag(&mut self, key: &str) -> bool {
        matches!(&*self.word(key), "TRUE" | "1")
    }

    /// `None` unless it is above zero.
    pub fn positive(&mut self, key: &str) -> Result<Option<i64>, String> {
        let number = lenient::number_in(&self.take(key)).map_err(|fault| format!("in `{key}`, {fault}"))?;
        Ok(number.filter(|number| *number > 0))
    }

    pub fn parsed<T: DeserializeOwned + Default>(&mut self, key: &str) -> Result<T, String> {
        lenient::embedded_in(self.take(key)).map_err(|error| format!("its `{key}` cannot be read: {error}"))
    }

    pub fn template(&mut self, key: &str, language: Language) -> Option<String> {
        self.text(key).map(|text| self.translate(&text, language))
    }

    pub fn required(&mut self, key: &str, language: Language) -> Result<String, String> {
        self.template(key, language).ok_or_else(|| format!("its `{key}` is empty"))
    }

    /// One word, such as a class or a queue.
    pub fn setting(&mut self, key: &str) -> Option<String> {
        self.text(key).map(|text| self.translate(text.trim(), Language::Plain))
    }

    /// A number, which DolphinScheduler leaves out unless it is above zero.
    pub fn count(&mut self, key: &str) -> Option<String> {
        self.setting(key).filter(|count| !count.parse::<i64>().is_ok_and(|count| count <= 0))
    }

    pub fn statements(&mut self, key: &str, language: Language) -> Result<Vec<String>, String> {
        let statements = self.parsed::<Vec<Option<String>>>(key)?.into_iter().flatten();
        let statements = statements.filter(|statement| !statement.trim().is_empty());
        Ok(statements.map(|statement| self.translate(statement.trim(), language)).collect())
    }

    /// A list of parameters, as names with values.
    pub fn properties(&mut self, key: &str) -> Result<Templates, String> {
        let named =
            self.parsed::<Vec<Property>>(key)?.into_iter().filter(|entry| !entry.prop.trim().is_empty());
        let entry =
            |entry: Property| (entry.prop.trim().to_owned(), self.translate(&entry.value, Language::Plain));
        Ok(named.map(entry).collect())
    }

    pub fn args(&mut self, key: &str) -> Args {
        let line = self.text(key).unwrap_or_default();
        self.line(key, &line)
    }

    pub fn line(&mut self, key: &str, line: &str) -> Args {
        if line.trim().is_empty() {
            return Args::default();
        }
        if self.needs_shell(line) {
            self.report(
                Gravity::Unsupported,
                format!(
                    "`{key}` uses a shell's variables, commands or redirection, and is now passed as written"
                ),
                "use a parameter or a time macro there, or run the command in a `shell` task",
            );
        }
        Args::Line(self.translate(line.trim(), Language::Words))
    }

    fn needs_shell(&mut self, line: &str) -> bool {
        let mut quote = None;
        text::pieces(line, false).into_iter().any(|piece| match piece {
            Piece::Text(text) => text.chars().any(|character| {
                match quote {
                    None if matches!(character, '\'' | '"') => quote = Some(character),
                    Some(open) if open == character => quote = None,
                    _ => {}
                }
                quote != Some('\'') && "$`".contains(character)
                    || quote.is_none() && "|;<>&".contains(character)
            }),
            Piece::Parameter(name) => is_variable(name) && self.scope.known(name) == Known::Undeclared,
            _ => false,
        })
    }

    /// The connection for the data source whose number is in `key`.
    pub fn connection(&mut self, key: &str) -> Result<Name, String> {
        let (number, name) = (self.positive(key)?, self.text(&format!("{key}Name")));
        let numbered = || Some(self.context.directory.name(Numbered::Datasource, number?));
        let connection = name.map(|name| super::connection_name(&name)).or_else(numbered);
        connection.ok_or_else(|| format!("its `{key}` names no data source"))
    }

    /// DolphinScheduler's word for the database behind a connection, which the task has in `key`.
    pub fn database_type(&mut self, key: &str, connection: &str) -> String {
        let written = self.word(key);
        self.context.directory.datasource_type(connection).map_or(written, str::to_owned)
    }

    pub fn translate(&mut self, text: &str, language: Language) -> String {
        let translation = language.translate(text, &mut self.scope);
        for name in translation.raw {
            if self.reported_raw.insert(name.clone()) {
                self.report(
                    Gravity::Changed,
                    format!(
                        "`${{{name}}}` is used as words or as code, so it is written `!{{{name}}}`, unquoted"
                    ),
                    format!(
                        "give it only values that you trust, or write `${{{name}}}` where it is one value"
                    ),
                );
            }
        }
        for written in translation.faulty_macros {
            let message = format!("{} is no valid time macro, and is kept as text", quoted(&written));
            self.report(Gravity::Changed, message, "if a time is meant, try it with `iruka eval`");
        }
        for written in translation.quoted_macros {
            let message = format!("{} was pasted in bare, and is now a quoted literal", quoted(&written));
            self.report(Gravity::Changed, message, "where a number is needed, put a CAST around it");
        }
        if translation.has_nested_name {
            self.report(
                Gravity::Unsupported,
                "a parameter's name is put together from another parameter, and is not looked up",
                "choose the value with an expression, such as `#{stage == 'prod' ? url_prod : url_test}`",
            );
        }
        translation.template
    }

    pub fn report(&mut self, gravity: Gravity, message: impl Into<String>, mend: impl Into<String>) {
        self.findings.push(Finding::new(gravity, message).mended_by(mend));
    }

    /// Their values are not shown, since one may be a password.
    pub fn report_the_rest(&mut self) {
        for (key, _) in std::mem::take(&mut self.fields).iter().filter(|(_, value)| !is_empty(value)) {
            let message = format!("the setting {} has no effect", quoted(key));
            self.report(
                Gravity::Unsupported,
                message,
                "if the task needs it, say it with the task's own keys",
            );
        }
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => matches!(text.trim(), "" | "0" | "[]" | "{}" | "null" | "false"),
        Value::Array(items) => items.iter().all(is_empty),
        Value::Object(fields) => fields.values().all(is_empty),
    }
}
