use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use rustix::fs::{CWD, Mode, mkfifoat};

use crate::waiting::in_time;

/// A FIFO at which one task stands, with `cat ~/NAME`, until the test opens it. Use it once.
pub struct Gate {
    path: PathBuf,
    writer: Option<File>,
}

impl Gate {
    pub(crate) fn create(path: PathBuf) -> Self {
        mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR).expect("a FIFO");
        Self { path, writer: None }
    }

    /// Returns once a task stands here.
    #[track_caller]
    pub fn await_task(&mut self) {
        if self.writer.is_none() {
            let path = self.path.clone();
            let opened = in_time(move || File::options().write(true).open(path).expect("the FIFO"));
            assert!(opened.is_some(), "no task came to {}", self.path.display());
            self.writer = opened;
        }
    }

    /// Has the task print this, and keeps it standing.
    #[track_caller]
    pub fn say(&mut self, text: &str) {
        self.await_task();
        self.writer.as_ref().expect("it is open").write_all(text.as_bytes()).expect("the task is alive");
    }

    /// Lets the task go on, once it has come.
    #[track_caller]
    pub fn open(mut self) {
        self.await_task();
    }
}
