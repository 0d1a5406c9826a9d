//! DolphinScheduler's texts as templates, and back. There, only `${name}` and `$[...]` are not plain text.

use std::collections::HashMap;

use iruka_model::credential::CredentialUse;

/// Renders as nothing. It parts what doubling a sigil cannot.
const GAP: &str = "#{''}";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Piece<'a> {
    Text(&'a str),
    /// `${name}`, by its name.
    Parameter(&'a str),
    /// `!{name}`, which only SQL has.
    Raw(&'a str),
    Macro(&'a str),
    /// What looks like a macro and cannot be evaluated.
    FaultyMacro(&'a str),
}

/// The template that gives what DolphinScheduler makes of a plain text, such as a parameter's value.
pub fn template(text: &str) -> String {
    let text = with_unix_lines(text);
    let mut draft = Draft::default();
    for piece in pieces(&text, false) {
        match piece {
            Piece::Parameter(name) if CredentialUse::of(name).is_some() => {
                draft.text(&format!("${{{name}}}"))
            }
            piece => draft.push(piece),
        }
    }
    draft.finish()
}

/// Whether DolphinScheduler puts a parameter or a time into it.
pub(crate) fn is_expanded(text: &str) -> bool {
    pieces(text, false).iter().any(|piece| matches!(piece, Piece::Parameter(_) | Piece::Macro(_)))
}

/// The template that gives just this text.
pub fn literal(text: &str) -> String {
    let mut draft = Draft::default();
    draft.text(text);
    draft.finish()
}

/// A template as DolphinScheduler writes it. An expression, which it lacks, stays as it is.
pub fn source(template: &str) -> String {
    source_with(template, '$')
}

/// The same for a SQL task, where `!{name}` is DolphinScheduler's too.
pub(crate) fn sql_source(template: &str) -> String {
    source_with(template, '!')
}

fn source_with(template: &str, raw_sigil: char) -> String {
    let raw = |name| (name, format!("{raw_sigil}{{{name}}}"));
    let mut written: HashMap<_, _> = iruka_expr::references(template).map(raw).collect();
    written.insert(GAP, String::new());
    let Ok(word) = iruka_expr::render_word(template, &|key| written.get(key).map(String::as_str), usize::MAX)
    else {
        return template.to_owned();
    };
    let mut text = word.text;
    for (_, range) in word.values.into_iter().filter(|(_, range)| !range.is_empty()) {
        text.replace_range(range.start..=range.start, "$");
    }
    text
}

pub(crate) fn with_unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
}

pub(crate) fn pieces(text: &str, has_raw: bool) -> Vec<Piece<'_>> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (at, sigil) in text.match_indices(['$', '!']) {
        if at < done {
            continue;
        }
        let found = match (sigil, name_at(&text[at + 1..])) {
            ("$", Some(name)) => Some((Piece::Parameter(name), name.len() + 3)),
            (_, Some(name)) if has_raw => Some((Piece::Raw(name), name.len() + 3)),
            _ => macro_at(&text[at..]).map(|written| {
                let is_sound = iruka_expr::check(written).iter().all(|finding| finding.is_warning);
                (if is_sound { Piece::Macro(written) } else { Piece::FaultyMacro(written) }, written.len())
            }),
        };
        if let Some((piece, length)) = found {
            pieces.extend([Piece::Text(&text[done..at]), piece]);
            done = at + length;
        }
    }
    pieces.push(Piece::Text(&text[done..]));
    pieces
}

/// The name, if `text` starts with `{name}`.
fn name_at(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('{')?;
    let (name, rest) = inside.split_at(inside.find(['{', '}'])?);
    (rest.starts_with('}') && iruka_expr::is_name(name)).then_some(name)
}

/// What a template would take for a macro at the start of `text`.
fn macro_at(text: &str) -> Option<&str> {
    let end = text.strip_prefix("$[")?.find(['[', ']', '\n'])?;
    let written = &text[..end + 3];
    (written.ends_with(']') && iruka_expr::skeleton(written).trim_start() == written).then_some(written)
}

/// A template that is being put together, and in which text stays text.
#[derive(Default)]
pub(crate) struct Draft {
    template: String,
}

impl Draft {
    pub fn push(&mut self, piece: Piece) {
        match piece {
            Piece::Text(text) | Piece::FaultyMacro(text) => self.text(text),
            Piece::Parameter(name) => self.live('$', &format!("${{{name}}}")),
            Piece::Raw(name) => self.live('!', &format!("!{{{name}}}")),
            Piece::Macro(written) => self.live('$', written),
        }
    }

    pub fn text(&mut self, text: &str) {
        let mut done = 0;
        for (at, bracket) in text.match_indices(['{', '[']) {
            self.template.push_str(&text[done..at]);
            done = at;
            let sigil = text[..at].chars().next_back().unwrap_or(' ');
            let opens = match (sigil, bracket) {
                ('$' | '!', "{") => name_at(&text[at..]).is_some(),
                ('$', _) => macro_at(&text[at - 1..]).is_some(),
                ('#', "{") => !text[at..].starts_with("{setValue(") && self.free_sigils('#') > 0,
                _ => continue,
            };
            match self.free_sigils(sigil) {
                free if free % 2 == 1 => self.template.extend(opens.then_some(sigil)),
                0 if !opens => {}
                _ => self.gap(),
            }
        }
        self.template.push_str(&text[done..]);
    }

    pub fn finish(self) -> String {
        self.template
    }

    fn live(&mut self, sigil: char, written: &str) {
        self.template.push(sigil);
        let free = self.free_sigils(sigil);
        self.template.pop();
        if free > 0 && free.is_multiple_of(2) {
            self.gap();
        }
        self.template.push_str(written);
    }

    fn gap(&mut self) {
        // After `${name!`, the gap's own `#` would be read as bash's operator.
        if let Some(at) = shell_variable_at(&self.template) {
            self.template.insert_str(at, GAP);
        }
        self.template.push_str(GAP);
    }

    /// How many of the sigils at the end pair up. Those of bash's `\$` and `${name##` do not.
    fn free_sigils(&self, sigil: char) -> usize {
        let before = self.template.trim_end_matches(sigil);
        let taken = match sigil {
            '$' => (before.len() - before.trim_end_matches('\\').len()) % 2,
            '#' if shell_variable_at(before).is_some() => 2,
            _ => 0,
        };
        (self.template.len() - before.len()).saturating_sub(taken)
    }
}

/// Where the name starts, if `text` ends like bash's `${name` or `${name[1]`.
fn shell_variable_at(text: &str) -> Option<usize> {
    let subscript = text.strip_suffix(']').and_then(|text| text.rfind(['[', '#']));
    let text = &text[..subscript.unwrap_or(text.len())];
    let opening = text.trim_end_matches(|part: char| part.is_ascii_alphanumeric() || "_@*!".contains(part));
    (opening.len() < text.len() && opening.ends_with("${")).then_some(opening.len())
}
