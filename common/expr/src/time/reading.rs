//! Reading a time by a pattern, as Java's lenient `SimpleDateFormat` does: a field that is too large
//! carries over, and text after the pattern is ignored.

use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, ZonedDateTime};

use super::pattern::{Field, MONTHS, Part, Pattern, WEEKDAYS};
use super::{Unit, add, out_of_range};

#[derive(Default)]
struct Fields {
    year: Option<i64>,
    months: i64,
    days: i64,
    hour_of_day: Option<i64>,
    hour_of_half_day: i64,
    half_days: i64,
    milliseconds: i64,
    offset: Option<Offset>,
}

impl Pattern<'_> {
    /// `now` gives the zone, and the century of a two-digit year.
    pub fn read(&self, mut text: &str, now: &ZonedDateTime) -> Result<ZonedDateTime, String> {
        if self.has_any("YwWFu") {
            return Err("a date cannot be read by its week; the year is `yyyy`".to_owned());
        }
        let mut fields = Fields::default();
        for (index, part) in self.parts.iter().enumerate() {
            let rest = match part {
                Part::Literal(character) => text.strip_prefix(*character),
                Part::Field(field) => {
                    let abuts =
                        matches!(self.parts.get(index + 1), Some(Part::Field(next)) if is_numeric(*next));
                    fields.read(*field, abuts, text.trim_start_matches([' ', '\t']), now.year().into())
                }
            };
            text = rest.ok_or("the text does not fit the date pattern")?;
        }
        fields.time_in(now.time_zone())
    }
}

fn is_numeric(field: Field) -> bool {
    "yDdHkKhmsS".contains(field.letter) || "ML".contains(field.letter) && field.width < 3
}

impl Fields {
    /// Gives the text after the field. A number that `abuts` the next has only as many digits as letters.
    fn read<'t>(&mut self, field: Field, abuts: bool, text: &'t str, this_year: i64) -> Option<&'t str> {
        if !is_numeric(field) {
            return self.read_word(field.letter, text);
        }
        let (number, rest) = digits(text, if abuts { field.width } else { usize::MAX })?;
        match field.letter {
            'y' if field.width <= 2 && text.len() - rest.len() == 2 => {
                let earliest = this_year - 80;
                self.year = Some(earliest + (number - earliest).rem_euclid(100));
            }
            'y' => self.year = Some(number),
            'M' | 'L' => self.months = number - 1,
            'd' => self.days = number - 1,
            'D' => (self.months, self.days) = (0, number - 1),
            'H' => self.hour_of_day = Some(number),
            'k' => self.hour_of_day = Some(if number == 24 { 0 } else { number }),
            'K' => self.hour_of_half_day = number,
            'h' => self.hour_of_half_day = if number == 12 { 0 } else { number },
            'm' => self.milliseconds += number * 60_000,
            's' => self.milliseconds += number * 1000,
            _ => self.milliseconds += number,
        }
        Some(rest)
    }

    fn read_word<'t>(&mut self, letter: char, text: &'t str) -> Option<&'t str> {
        let (index, rest) = match letter {
            'M' | 'L' => name(text, &MONTHS)?,
            'E' => name(text, &WEEKDAYS)?,
            'a' => name(text, &["AM", "PM"])?,
            'G' => name(text, &["AD"])?,
            _ => return self.read_offset(text),
        };
        match letter {
            'M' | 'L' => self.months = index,
            'a' => self.half_days = index,
            _ => {}
        }
        Some(rest)
    }

    fn read_offset<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let after_utc = name(text, &["GMT", "UTC", "Z"]).map(|(_, rest)| rest);
        let text = after_utc.unwrap_or(text);
        let Some(unsigned) = text.strip_prefix(['+', '-']) else {
            self.offset = Some(Offset::UTC);
            return after_utc;
        };
        let (hours, rest) = digits(unsigned, 2)?;
        let (minutes, rest) = digits(rest.strip_prefix(':').unwrap_or(rest), 2).unwrap_or((0, rest));
        let seconds = (hours * 60 + minutes) as i32 * if text.starts_with('-') { -60 } else { 60 };
        self.offset = Some(Offset::from_seconds(seconds).ok()?);
        Some(rest)
    }

    fn time_in(&self, zone: &TimeZone) -> Result<ZonedDateTime, String> {
        let epoch = Date::constant(1970, 1, 1).to_zoned_datetime(TimeZone::UTC).map_err(out_of_range)?;
        let month = add(&epoch, (self.year.unwrap_or(1970) - 1970) * 12 + self.months, Unit::Months)?;
        let hours = self.days * 24 + self.hour_of_day.unwrap_or(self.half_days * 12 + self.hour_of_half_day);
        let clock = add(&month, hours, Unit::Hours)?
            .datetime()
            .checked_add(SignedDuration::from_millis(self.milliseconds))
            .map_err(out_of_range)?;
        let written_in = self.offset.map_or_else(|| zone.clone(), TimeZone::fixed);
        Ok(clock.to_zoned_datetime(written_in).map_err(out_of_range)?.with_time_zone(zone.clone()))
    }
}

fn digits(text: &str, most: usize) -> Option<(i64, &str)> {
    let (number, rest) = text.split_at(text.bytes().take(most).take_while(u8::is_ascii_digit).count());
    Some((number.parse::<i32>().ok()?.into(), rest))
}

/// Which name the text starts with, whole or in three letters, and what follows it.
fn name<'t>(text: &'t str, names: &[&str]) -> Option<(i64, &'t str)> {
    names.iter().zip(0..).find_map(|(name, index)| {
        [name.len(), name.len().min(3)].into_iter().find_map(|length| {
            let (start, rest) = text.split_at_checked(length)?;
            start.eq_ignore_ascii_case(&name[..length]).then_some((index, rest))
        })
    })
}
