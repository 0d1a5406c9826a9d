//! How far a rerun has come, as dates by layers. An update costs only the tasks that it holds.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::iter::Sum;

use console::{Alignment, measure_text_width, pad_str, style};
use iruka_model::Name;
use iruka_model::rerun::{Plan, PlannedRun};
use iruka_model::run::{TaskState, TaskView};

use crate::output::text::{self, Tone};

/// More layers than this share their columns.
const COLUMNS: usize = 8;
const HEADING_CHARS: usize = 16;

/// In the order in which a tally names them.
const STATES: [TaskState; 8] = [
    TaskState::Succeeded,
    TaskState::Skipped,
    TaskState::Failed,
    TaskState::Stopped,
    TaskState::UpstreamFailed,
    TaskState::Running,
    TaskState::Waiting,
    TaskState::Pending,
];

/// How many runs are in each state.
#[derive(Clone, Copy, Default)]
pub struct Tally([usize; STATES.len()]);

impl Tally {
    pub fn of(&self, state: TaskState) -> usize {
        self.0[state as usize]
    }

    pub fn all(&self) -> usize {
        self.0.iter().sum()
    }

    pub fn ended(&self) -> usize {
        STATES.into_iter().filter(|state| state.is_final()).map(|state| self.of(state)).sum()
    }

    fn done(&self) -> usize {
        self.of(TaskState::Succeeded) + self.of(TaskState::Skipped)
    }

    /// The state that matters most to an onlooker, if there are any runs.
    fn look(&self) -> Option<TaskState> {
        use TaskState::*;
        let by_weight = [Failed, Running, Stopped, UpstreamFailed, Waiting, Pending, Succeeded, Skipped];
        by_weight.into_iter().find(|&state| self.of(state) > 0)
    }

    fn cell(&self) -> String {
        let mark = match self.look() {
            None => return String::new(),
            Some(TaskState::Failed) => Tone::Bad.mark().to_string(),
            Some(TaskState::Running) => Tone::Busy.mark().to_string(),
            Some(TaskState::Stopped) => Tone::Held.mark().to_string(),
            Some(TaskState::UpstreamFailed | TaskState::Skipped) => Tone::Quiet.mark().to_string(),
            Some(TaskState::Waiting | TaskState::Pending) => style('·').dim().to_string(),
            Some(TaskState::Succeeded) => Tone::Good.mark().to_string(),
        };
        format!("{mark} {}/{}", self.done(), self.all())
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, more| Self(std::array::from_fn(|it| sum.0[it] + more.0[it])))
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.of(TaskState::Succeeded) == self.all() {
            return f.write_str(&text::count(self.all(), "run"));
        }
        let present = STATES.into_iter().filter(|&state| self.of(state) > 0);
        f.write_str(
            &present.map(|state| format!("{} {state}", self.of(state))).collect::<Vec<_>>().join(", "),
        )
    }
}

struct Entry<'a> {
    run: &'a PlannedRun,
    state: TaskState,
    row: usize,
    column: usize,
}

struct Row<'a> {
    date: &'a str,
    cells: [Tally; COLUMNS],
}

pub struct Grid<'a> {
    headings: Vec<String>,
    rows: Vec<Row<'a>>,
    /// By task.
    entries: HashMap<&'a Name, Entry<'a>>,
    total: Tally,
}

impl<'a> Grid<'a> {
    /// Every run is pending.
    pub fn new(plan: &'a Plan) -> Self {
        let layers_a_column = plan.layers.len().div_ceil(COLUMNS).max(1);
        let short = |layer: &Name| text::clipped(layer, HEADING_CHARS);
        let heading = |layers: &[Name]| match layers {
            [first, .., last] => format!("{}..{}", short(first), short(last)),
            _ => short(&layers[0]),
        };
        let headings = plan.layers.chunks(layers_a_column).map(heading).collect();
        let mut grid = Self { headings, rows: Vec::new(), entries: HashMap::new(), total: Tally::default() };

        let layers: HashMap<_, usize> = plan.layers.iter().zip(0..).collect();
        let (mut rows, state) = (HashMap::new(), TaskState::Pending);
        for run in &plan.runs {
            let row = *rows.entry(&run.date).or_insert_with(|| {
                grid.rows.push(Row { date: &run.date, cells: Default::default() });
                grid.rows.len() - 1
            });
            let column = layers.get(&run.layer).map_or(0, |place| place / layers_a_column);
            grid.rows[row].cells[column].0[state as usize] += 1;
            grid.total.0[state as usize] += 1;
            grid.entries.insert(&run.task, Entry { run, state, row, column });
        }
        grid
    }

    pub fn update(&mut self, tasks: &[TaskView]) {
        tasks.iter().for_each(|task| self.set(&task.name, task.state));
    }

    fn set(&mut self, task: &Name, state: TaskState) {
        let Some(entry) = self.entries.get_mut(task) else { return };
        for tally in [&mut self.rows[entry.row].cells[entry.column], &mut self.total] {
            tally.0[entry.state as usize] -= 1;
            tally.0[state as usize] += 1;
        }
        entry.state = state;
    }

    /// The run that a task stands for. One that only parts two layers has none.
    pub fn planned(&self, task: &Name) -> Option<&'a PlannedRun> {
        self.entries.get(task).map(|entry| entry.run)
    }

    pub fn total(&self) -> Tally {
        self.total
    }

    /// The headings, and up to `height` lines that between them count every run.
    pub fn lines(&self, height: usize) -> Vec<String> {
        let headings = ["DATE"].into_iter().chain(self.headings.iter().map(String::as_str));
        let mut table: Vec<Vec<_>> = vec![headings.map(|it| style(it).bold().to_string()).collect()];
        for band in self.bands(height) {
            let dates = match band {
                [first, .., last] => format!("{}..{}", first.date, last.date),
                _ => band[0].date.to_owned(),
            };
            let cell = |column: usize| band.iter().map(|row| row.cells[column]).sum::<Tally>().cell();
            table.push([text::line(dates)].into_iter().chain((0..self.headings.len()).map(cell)).collect());
        }
        let width =
            |column: usize| table.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
        let widths: Vec<_> = (0..=self.headings.len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells =
                row.iter().zip(&widths).map(|(cell, width)| pad_str(cell, *width, Alignment::Left, None));
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        table.iter().map(line).collect()
    }

    /// Where the dates do not fit, neighbours that look alike share a line. If that is not enough, any do.
    fn bands(&self, height: usize) -> Vec<&[Row<'a>]> {
        if self.rows.len() <= height {
            return self.rows.chunks(1).collect();
        }
        let look = |row: &Row| row.cells.map(|cell| cell.look());
        let lengths: Vec<_> = self.rows.chunk_by(|a, b| look(a) == look(b)).map(<[_]>::len).collect();
        let mut rest = &self.rows[..];
        let joined = lengths.chunks(lengths.len().div_ceil(height));
        joined.filter_map(|lengths| rest.split_off(..lengths.iter().sum::<usize>())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::super::plan::tests::plan;
    use super::*;

    fn drawn(grid: &Grid, height: usize) -> String {
        console::strip_ansi_codes(&grid.lines(height).join("\n")).into_owned()
    }

    #[test]
    fn a_cell_counts_what_is_done_and_shows_what_matters_most() {
        let plan = plan(2, &["ODS", "汇总"], 2);
        let mut grid = Grid::new(&plan);
        for (task, state) in [
            ("0-ODS-0", "succeeded"),
            ("0-ODS-1", "failed"),
            ("0-汇总-0", "upstream_failed"),
            ("0-汇总-1", "upstream_failed"),
            ("1-ODS-0", "running"),
            ("barrier", "failed"),
        ] {
            grid.set(&task.into(), state.parse().unwrap());
        }
        assert_eq!(
            drawn(&grid, 9),
            "DATE        ODS    汇总\n2026-01-01  ✗ 1/2  - 0/2\n2026-01-02  › 0/2  · 0/2"
        );
        assert_eq!(
            grid.total().to_string(),
            "1 succeeded, 1 failed, 2 upstream_failed, 1 running, 3 pending"
        );

        grid.set(&"0-ODS-1".into(), TaskState::Succeeded);
        assert!(drawn(&grid, 9).contains("2026-01-01  ✓ 2/2"));
        assert_eq!((grid.total().ended(), grid.total().all()), (4, 8));
    }

    #[test]
    fn a_year_fits_and_its_bad_day_stands_out() {
        let plan = plan(365, &["ODS"], 1);
        let mut grid = Grid::new(&plan);
        for day in 0..59 {
            let state = if day == 14 { TaskState::Failed } else { TaskState::Succeeded };
            grid.set(&format!("{day}-ODS-0").into(), state);
        }
        let expected = "DATE                    ODS
2026-01-01..2026-01-14  ✓ 14/14
2026-01-15              ✗ 0/1
2026-01-16..2026-02-28  ✓ 44/44
2026-03-01..2026-12-31  · 0/306";
        assert_eq!(drawn(&grid, 4), expected);
        assert!(drawn(&grid, 2).ends_with("2026-01-15  ✗ 14/15\n2026-01-16..2026-12-31  · 44/350"));
    }

    #[test]
    fn many_layers_share_their_columns() {
        let layers: Vec<_> = (1..=17).map(|layer| layer.to_string()).collect();
        let plan = plan(1, &layers.iter().map(String::as_str).collect::<Vec<_>>(), 1);
        let expected = "DATE        1..3   4..6   7..9   10..12  13..15  16..17
2026-01-01  · 0/3  · 0/3  · 0/3  · 0/3   · 0/3   · 0/2";
        assert_eq!(drawn(&Grid::new(&plan), 9), expected);
    }
}
