//! Logs as lines, each under its task's name.

use std::collections::HashMap;

use console::{Color, Style, measure_text_width};
use iruka_model::Name;

use super::Board;
use crate::output::text;

/// A longer line is broken, so that one without an end takes bounded memory.
const LINE_BYTES: usize = 16 * 1024;
/// A longer name does not line up, rather than push every other line to the right.
const NAME_COLUMNS: usize = 32;
const COLOURS: [Color; 4] = [Color::Cyan, Color::Magenta, Color::Blue, Color::Yellow];

/// Cuts the interleaved logs of many tasks into lines.
#[derive(Default)]
pub struct LineSplitter {
    unfinished: HashMap<Name, Unfinished>,
}

#[derive(Default)]
struct Unfinished {
    bytes: Vec<u8>,
    after_return: bool,
}

impl LineSplitter {
    /// A line ends at `\n`, `\r\n`, or the lone `\r` with which a progress bar redraws itself.
    pub fn push<E>(
        &mut self,
        task: &Name,
        bytes: &[u8],
        mut on_line: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let line = self.unfinished.entry(task.clone()).or_default();
        for &byte in bytes {
            let after_return = std::mem::replace(&mut line.after_return, byte == b'\r');
            let is_ending = matches!(byte, b'\n' | b'\r');
            let ends_line = match byte {
                b'\n' => !after_return,
                b'\r' => !line.bytes.is_empty(),
                _ => is_full(&line.bytes, byte),
            };
            // A return that ended no line must not swallow the line feed after it.
            line.after_return &= ends_line || after_return;
            if ends_line {
                on_line(&line.bytes)?;
                line.bytes.clear();
            }
            if !is_ending {
                line.bytes.push(byte);
            }
        }
        Ok(())
    }

    /// The last line of a log that does not end in a line break.
    pub fn finish(&mut self, task: &Name) -> Option<Vec<u8>> {
        self.unfinished.remove(task).map(|line| line.bytes).filter(|bytes| !bytes.is_empty())
    }
}

/// A line is broken between characters, unless it is not text at all.
fn is_full(line: &[u8], next: u8) -> bool {
    let continues_character = next & 0b1100_0000 == 0b1000_0000;
    line.len() >= LINE_BYTES + if continues_character { 3 } else { 0 }
}

/// The column of task names that every line of a run starts with.
pub struct Prefixes {
    width: usize,
}

impl Prefixes {
    pub fn new(board: &Board) -> Self {
        let widths = board.tasks().map(|task| measure_text_width(&task.name));
        Self { width: widths.filter(|width| *width <= NAME_COLUMNS).max().unwrap_or(0) }
    }

    pub fn name(&self, task: &str) -> String {
        text::padded(task, self.width)
    }

    /// What stands before each line of a task's log. A task keeps its colour from run to run.
    pub fn log(&self, task: &str) -> String {
        let colour = COLOURS[task.bytes().map(usize::from).sum::<usize>() % COLOURS.len()];
        Style::new().fg(colour).apply_to(format!("{} │", self.name(task))).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(log: &[u8], chunk_bytes: usize) -> Vec<Vec<u8>> {
        let (mut splitter, task, mut lines) = (LineSplitter::default(), Name::from("a"), Vec::new());
        for chunk in log.chunks(chunk_bytes) {
            let collect = |line: &[u8]| {
                lines.push(line.to_vec());
                Ok::<_, ()>(())
            };
            splitter.push(&task, chunk, collect).unwrap();
        }
        lines.extend(splitter.finish(&task));
        lines
    }

    #[test]
    fn lines_do_not_depend_on_where_chunks_end() {
        let log = "one\r\n\r\n\r10%\r100%\r\r\n\n订单\nlast".as_bytes();
        for chunk_bytes in 1..=log.len() {
            assert_eq!(
                split(log, chunk_bytes),
                ["one", "", "10%", "100%", "", "订单", "last"].map(str::as_bytes)
            );
        }
    }

    #[test]
    fn an_enormous_line_is_broken_between_characters_and_loses_nothing() {
        let log = "订".repeat(LINE_BYTES);
        let lines = split(log.as_bytes(), 1000);
        assert!(lines.iter().all(|line| line.len() <= LINE_BYTES + 3 && str::from_utf8(line).is_ok()));
        assert_eq!(lines.concat(), log.as_bytes());
        assert!(split(&[0x80; 3 * LINE_BYTES], 1000).iter().all(|line| line.len() <= LINE_BYTES + 3));
    }
}
