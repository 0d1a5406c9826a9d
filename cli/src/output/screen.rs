//! Lines that scroll, above a footer that a terminal redraws in place.

use std::fmt::{Display, Write};
use std::io;

use console::Term;

/// Text is written once this much has gathered, so that a flood takes bounded memory and few writes.
const BUFFER_BYTES: usize = 64 * 1024;

pub struct Screen {
    on_stderr: bool,
    /// Present where the cursor can be moved.
    terminal: Option<Term>,
    unwritten: String,
    footer_height: usize,
}

impl Screen {
    pub fn stdout() -> Self {
        Self::new(Term::stdout(), false)
    }

    /// For a command whose standard output holds JSON. From here on, colours suit standard error.
    pub fn stderr() -> Self {
        console::set_colors_enabled(console::colors_enabled_stderr());
        Self::new(Term::stderr(), true)
    }

    fn new(term: Term, on_stderr: bool) -> Self {
        let terminal = (term.is_term() && !console::is_dumb()).then_some(term);
        Self { on_stderr, terminal, unwritten: String::new(), footer_height: 0 }
    }

    pub fn has_footer(&self) -> bool {
        self.terminal.is_some()
    }

    /// The line shows at the next [`Self::draw`], or sooner.
    pub fn line(&mut self, text: impl Display) -> anyhow::Result<()> {
        writeln!(self.unwritten, "{text}")?;
        if self.unwritten.len() >= BUFFER_BYTES { self.draw(&[]) } else { Ok(()) }
    }

    pub fn draw(&mut self, footer: &[String]) -> anyhow::Result<()> {
        let mut frame = String::new();
        if self.footer_height > 0 {
            write!(frame, "\r\x1b[{}A\x1b[J", self.footer_height)?;
        }
        frame.push_str(&self.unwritten);
        self.unwritten.clear();
        if let Some(terminal) = &self.terminal {
            // A footer that wraps or scrolls off the top could not be erased.
            let (rows, columns) = terminal.size();
            let fitting = &footer[footer.len().saturating_sub(usize::from(rows).saturating_sub(1))..];
            for line in fitting {
                let width = usize::from(columns).saturating_sub(1);
                writeln!(frame, "{}", console::truncate_str(line, width, "…"))?;
            }
            self.footer_height = fitting.len();
        }
        if frame.is_empty() {
            return Ok(());
        }
        // A slow reader must not hold up the servers that may share this runtime.
        tokio::task::block_in_place(|| match self.on_stderr {
            true => super::write_to(io::stderr().lock(), frame.as_bytes()),
            false => super::bytes(frame.as_bytes()),
        })
    }
}
