//! What is going on right now, for the bottom of a terminal.

use std::fmt::Display;

use console::style;
use iruka_model::run::RunView;

use super::{Board, Feed, Prefixes, task_time};
use crate::output::text::{self, Tone, Toned};

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const RUNNING_SHOWN: usize = 8;
const REASONS_SHOWN: usize = 4;
const BAR_COLUMNS: usize = 20;

pub fn footer(feed: &Feed, prefixes: &Prefixes, frame: usize) -> Vec<String> {
    let board = feed.board();
    let spinner = spinner(frame);
    let mut lines = vec![String::new()];
    for task in board.running().take(RUNNING_SHOWN) {
        let attempt = match task.attempts_made() {
            0 | 1 => String::new(),
            number => format!(", attempt {number}"),
        };
        let detail = style(format!("{}{attempt}", task_time(task).unwrap_or_default())).dim();
        lines.push(format!("{spinner} {}   {detail}", prefixes.name(&task.name)));
    }
    if let Some(more @ 1..) = board.running().len().checked_sub(RUNNING_SHOWN) {
        lines.push(format!("{spinner} {}", style(format!("and {more} more")).dim()));
    }
    lines.extend(waits(board, prefixes).map(|(_, line)| line));

    lines.push(bar(board.run(), board.ended(), board.tasks().len(), feed.is_connected()));
    lines
}

pub fn spinner(frame: usize) -> impl Display {
    Tone::Busy.style().apply_to(SPINNER[frame % SPINNER.len()])
}

pub fn bar(run: &RunView, ended: usize, all: usize, is_connected: bool) -> String {
    let filled = BAR_COLUMNS * ended / all.max(1);
    let (done, rest) = (style("━".repeat(filled)).green(), style("─".repeat(BAR_COLUMNS - filled)).dim());
    let state = match is_connected {
        true => run.state.tone().style().apply_to(run.state.to_string()),
        false => Tone::Bad.style().apply_to("reconnecting".to_owned()),
    };
    format!("{done}{rest} {ended}/{all}  {state}  {}", text::elapsed(run.started_at, run.ended_at))
}

/// The first few reasons for waiting, each with its line.
pub fn waits<'a>(board: &'a Board, prefixes: &'a Prefixes) -> impl Iterator<Item = (&'a str, String)> {
    board.waiting().take(REASONS_SHOWN).map(|(reason, task, others)| {
        let others =
            if others > 0 { format!(" (and {})", text::count(others, "other task")) } else { String::new() };
        (reason, wait_line(prefixes, &task.name, &format!("{reason}{others}")))
    })
}

pub fn wait_line(prefixes: &Prefixes, task: &str, reason: &str) -> String {
    format!(
        "{} {}   {}",
        Tone::Held.style().apply_to('·'),
        prefixes.name(task),
        style(text::one_line(reason)).dim()
    )
}
