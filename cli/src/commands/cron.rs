use clap::{Args, value_parser};
use iruka_model::schedule::Timetable;
use iruka_model::workspace::Page;
use iruka_model::{Time, validate};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Context;
use crate::failure::usage;
use crate::output;

/// Print when a cron expression fires next, with no server
#[derive(Args)]
#[command(after_help = examples![
    "iruka cron '0 2 * * *' --zone Asia/Shanghai",
    "iruka cron '0 0 2 L * ?' --after 2026-01-15 -n 12",
])]
pub struct Cron {
    /// Five fields as in Unix, or six or seven as in Quartz
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    /// The IANA zone that the expression is in
    #[arg(long, default_value = "UTC", value_parser = validate::find_zone)]
    zone: TimeZone,
    /// Only times strictly after this one, which is in that zone unless it has an offset [default: now]
    #[arg(long, value_name = "TIME")]
    after: Option<String>,
    /// How many, at most
    #[arg(short = 'n', long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..=1_000_000))]
    count: u32,
}

impl Cron {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let timetable = Timetable::preview(&self.expression, &self.zone).map_err(|why| usage!("{why}"))?;
        let after = match &self.after {
            Some(after) => Time::parse_in(after, &self.zone).map_err(|why| usage!("--after: {why}"))?,
            None => Timestamp::now().into(),
        };
        let ticks = timetable.all_after(after);
        let written = |tick: Timestamp| tick.display_with_offset(self.zone.to_offset(tick)).to_string();
        let ticks: Vec<_> = ticks.take(self.count as usize).map(|tick| written(tick.into())).collect();
        if ticks.is_empty() && !context.json {
            output::note("It never fires after that time.");
            return Ok(());
        }
        context.print(&Page::from(ticks), |ticks| ticks.items.join("\n"))
    }
}
