//! Date patterns such as `yyyy-MM-dd`, and writing a time by one.

use jiff::ZonedDateTime;

use super::{Weeks, quarter};

const MAX_BYTES: usize = 1000;

pub(super) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(super) const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// Java's `DateTimeFormatter`, with ISO weeks.
    Macro,
    /// Java's `SimpleDateFormat`, in US English.
    Expression,
}

pub(crate) struct Pattern<'a> {
    pub source: &'a str,
    pub(super) dialect: Dialect,
    pub(super) parts: Vec<Part>,
}

pub(super) enum Part {
    Literal(char),
    Field(Field),
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub letter: char,
    pub width: usize,
    /// Where it starts in the pattern.
    pub at: usize,
}

impl<'a> Pattern<'a> {
    pub fn parse(source: &'a str, dialect: Dialect) -> Result<Self, String> {
        if source.len() > MAX_BYTES {
            return Err(format!("a date pattern has at most {MAX_BYTES} bytes"));
        }
        let letters = match dialect {
            Dialect::Macro => "GyYMLwWDdFEuaHkKhmsSzZXQqecnNAVx",
            Dialect::Expression => "GyYMLwWDdFEuaHkKhmsSzZX",
        };
        let (mut parts, mut is_quoted) = (Vec::new(), false);
        let mut characters = source.char_indices().peekable();
        while let Some((at, letter)) = characters.next() {
            let mut repeats = || characters.next_if(|(_, next)| *next == letter).is_some();
            match letter {
                '\'' if repeats() => parts.push(Part::Literal('\'')),
                '\'' => is_quoted = !is_quoted,
                _ if is_quoted || !letter.is_ascii_alphabetic() => parts.push(Part::Literal(letter)),
                _ if letters.contains(letter) => {
                    let width = 1 + std::iter::from_fn(|| repeats().then_some(())).count();
                    parts.push(Part::Field(Field { letter, width, at }));
                }
                'i' if source[..at].ends_with('m') => {
                    return Err(
                        "`mi` means nothing in a date pattern; the time of day is `HHmmss`".to_owned()
                    );
                }
                _ => {
                    return Err(format!(
                        "`{letter}` means nothing in a date pattern; write `'{letter}'` for the letter itself"
                    ));
                }
            }
        }
        if is_quoted {
            return Err("a `'` in the date pattern is not closed; write `''` for an apostrophe".to_owned());
        }
        Ok(Self { source, dialect, parts })
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = Field> {
        self.parts.iter().filter_map(|part| match part {
            Part::Field(field) => Some(*field),
            Part::Literal(_) => None,
        })
    }

    pub fn has_any(&self, letters: &str) -> bool {
        self.fields().any(|field| letters.contains(field.letter))
    }

    pub fn format(&self, time: &ZonedDateTime) -> String {
        let mut text = String::with_capacity(self.source.len());
        for part in &self.parts {
            match part {
                Part::Literal(character) => text.push(*character),
                Part::Field(field) => text.push_str(&self.format_field(*field, time)),
            }
        }
        text
    }

    fn format_field(&self, Field { letter, width, .. }: Field, time: &ZonedDateTime) -> String {
        let is_macro = self.dialect == Dialect::Macro;
        let weeks = if is_macro { Weeks::ISO } else { Weeks::US };
        let (date, hour) = (time.date(), i64::from(time.hour()));
        let weekday = date.weekday().to_monday_zero_offset();
        let name = |name: &str| match width {
            ..=3 => name[..3].to_owned(),
            5 if is_macro => name[..1].to_owned(),
            _ => name.to_owned(),
        };
        let year = |year: i64| if width == 2 { year.rem_euclid(100) } else { year };
        let nanosecond = i64::from(time.subsec_nanosecond());
        let nanosecond_of_day = ((hour * 60 + i64::from(time.minute())) * 60 + i64::from(time.second()))
            * 1_000_000_000
            + nanosecond;
        let number = match letter {
            'G' => return if date.year() > 0 { "AD" } else { "BC" }.to_owned(),
            'a' => return if hour < 12 { "AM" } else { "PM" }.to_owned(),
            'M' | 'L' if width > 2 => return name(MONTHS[date.month() as usize - 1]),
            'E' | 'e' | 'c' if letter == 'E' || width > 2 => return name(WEEKDAYS[weekday as usize]),
            'Q' | 'q' if width > 2 => return format!("Q{}", quarter(date)),
            'S' if is_macro => return format!("{:0<width$.width$}", format!("{nanosecond:09}")),
            'z' => return time.strftime("%Z").to_string(),
            'V' => return time.time_zone().iana_name().unwrap_or("UTC").to_owned(),
            'Z' | 'X' | 'x' => return format_offset(letter, width, time.offset().seconds() / 60),
            'y' => year(date.year().into()),
            'u' if is_macro => year(date.year().into()),
            'Y' => year(weeks.of_year(date).0),
            'Q' | 'q' => quarter(date),
            'M' | 'L' => date.month().into(),
            'w' => weeks.of_year(date).1,
            'W' => weeks.of_month(date),
            'D' => date.day_of_year().into(),
            'd' => date.day().into(),
            'F' => i64::from(date.day() + 6) / 7,
            'u' | 'e' | 'c' => i64::from(weekday) + 1,
            'H' => hour,
            'k' => (hour + 23) % 24 + 1,
            'K' => hour % 12,
            'h' => (hour + 11) % 12 + 1,
            'm' => time.minute().into(),
            's' => time.second().into(),
            'S' => time.millisecond().into(),
            'n' => nanosecond,
            'N' => nanosecond_of_day,
            'A' => nanosecond_of_day / 1_000_000,
            _ => unreachable!("`parse` takes no other letter"),
        };
        format!("{number:0width$}")
    }
}

fn format_offset(letter: char, width: usize, east_minutes: i32) -> String {
    let sign = if east_minutes < 0 { '-' } else { '+' };
    let (hours, minutes) = (east_minutes.abs() / 60, east_minutes.abs() % 60);
    match (letter, width) {
        ('X', _) if east_minutes == 0 => "Z".to_owned(),
        ('X' | 'x', 1) if minutes == 0 => format!("{sign}{hours:02}"),
        ('X' | 'x', 3 | 5) => format!("{sign}{hours:02}:{minutes:02}"),
        _ => format!("{sign}{hours:02}{minutes:02}"),
    }
}
