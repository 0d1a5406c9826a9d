//! One field of a cron expression. The `cron` crate reads its names, lists, ranges and steps. This adds ranges that
//! wrap, a step without a start, and Unix's numbers for weekdays.

use cron::TimeUnitSpec;

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Second,
    Minute,
    Hour,
    Day,
    Month,
    /// 1 is Sunday.
    Weekday,
    /// Written with 0 or 7 for Sunday. Its values are those of `Weekday`.
    UnixWeekday,
    Year,
}

impl Field {
    pub fn values(self, text: &str) -> Result<Vec<u32>, String> {
        let read =
            |item| self.item(item).ok_or_else(|| self.refusal(if item.is_empty() { text } else { item }));
        Ok(text.split(',').map(read).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// One number or name.
    pub fn value(self, text: &str) -> Option<u32> {
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return None;
        }
        match (self, text.parse::<u32>()) {
            (Self::UnixWeekday, Ok(number)) => (number <= 7).then_some(number % 7 + 1),
            _ => self.parse(text)?.first().copied(),
        }
    }

    pub fn refusal(self, text: &str) -> String {
        let (name, allowed) = match self {
            Self::Second => ("second", "0-59, and steps of 1-59"),
            Self::Minute => ("minute", "0-59, and steps of 1-59"),
            Self::Hour => ("hour", "0-23, and steps of 1-23"),
            Self::Day => ("day-of-month", "1-31, or just one of `L`, `L-3` (up to 30), `LW` and `15W`"),
            Self::Month => ("month", "1-12 or JAN-DEC"),
            Self::Weekday => {
                ("day-of-week", "1-7 (1 is Sunday) or SUN-SAT, or just one of `FRIL` and `FRI#3` (up to 5)")
            }
            Self::UnixWeekday => (
                "day-of-week",
                "0-7 (0 and 7 are Sunday) or SUN-SAT, or just one of `FRIL` and `FRI#3` (up to 5)",
            ),
            Self::Year => ("year", "1970-2100, the earlier first"),
        };
        format!("`{}` does not fit the {name} field, which takes {allowed}", text.escape_debug())
    }

    fn item(self, item: &str) -> Option<Vec<u32>> {
        let (base, step) = match item.split_once('/') {
            Some((base, step)) => (if base.is_empty() { "*" } else { base }, Some(step)),
            None => (item, None),
        };
        let stepped = |base: &str| self.parse(&format!("{base}/{}", step.unwrap_or("1")));
        match base.split_once('-') {
            _ if item == "*" => self.parse(item),
            _ if base == "*" => stepped(base),
            None if step.is_none() => Some(vec![self.value(base)?]),
            None => stepped(&self.value(base)?.to_string()),
            Some(("0" | "SUN", "7")) if self == Self::UnixWeekday => stepped("*"),
            Some((first, last)) => match (self.value(first)?, self.value(last)?) {
                (first, last) if first <= last || self == Self::Year => stepped(&format!("{first}-{last}")),
                (first, last) => {
                    stepped("*")?;
                    let all = self.parse("*")?;
                    let late = all.iter().filter(|&&value| value >= first);
                    let early = all.iter().filter(|&&value| value <= last);
                    Some(late.chain(early).step_by(step.unwrap_or("1").parse().ok()?).copied().collect())
                }
            },
        }
    }

    /// The crate reads only whole expressions, so the other fields are left open.
    fn parse(self, text: &str) -> Option<Vec<u32>> {
        type Values = fn(&cron::Schedule) -> Vec<u32>;
        let (place, values): (usize, Values) = match self {
            Self::Second => (0, |parsed| parsed.seconds().iter().collect()),
            Self::Minute => (1, |parsed| parsed.minutes().iter().collect()),
            Self::Hour => (2, |parsed| parsed.hours().iter().collect()),
            Self::Day => (3, |parsed| parsed.days_of_month().iter().collect()),
            Self::Month => (4, |parsed| parsed.months().iter().collect()),
            Self::Weekday | Self::UnixWeekday => (5, |parsed| parsed.days_of_week().iter().collect()),
            Self::Year => (6, |parsed| parsed.years().iter().collect()),
        };
        let mut fields = ["*"; 7];
        fields[place] = text;
        cron::Schedule::try_from(fields.join(" ")).ok().as_ref().map(values)
    }
}
