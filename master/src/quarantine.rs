//! Finds the one input that the database keeps refusing, so that it fails alone and halts nobody else.
//!
//! A rejected batch ends the term, and its senders send their inputs again. For a while those are committed one
//! at a time. When one of them is rejected in turn, it is remembered, and turned away when it next arrives.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use iruka_engine::{Caller, Input};
use iruka_model::attempt::{Ending, Report};
use iruka_model::command::{Refusal, Request};
use iruka_model::{AttemptId, Name};

/// Long enough for every sender to have connected again.
const SEARCH_FOR: Duration = Duration::from_secs(10);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Suspect {
    Command(Name),
    Report(AttemptId),
}

#[derive(Default)]
pub struct Quarantine {
    until: Option<Instant>,
    /// The one input on its way to the store, while the search is on.
    suspect: Option<Suspect>,
    offenders: BTreeMap<Suspect, String>,
}

impl Quarantine {
    pub fn is_on(&self) -> bool {
        self.until.is_some()
    }

    pub fn note_rejection(&mut self, why: &str) {
        self.until = match self.suspect.take() {
            Some(offender) => self.offenders.insert(offender, why.to_owned()).and(None),
            None => Some(Instant::now() + SEARCH_FOR),
        };
    }

    /// All that the last input led to has been committed.
    pub fn acquit(&mut self) {
        self.suspect = None;
        self.until.take_if(|until| *until <= Instant::now());
    }

    /// Refuses an offending command, and turns an offending result into a failure that can be stored.
    pub fn screen(&mut self, input: Input) -> Result<Input, (Caller, Refusal)> {
        if !self.is_on() && self.offenders.is_empty() {
            return Ok(input);
        }
        let suspect = match &input {
            Input::Request(_, Request::Command(id, _)) => Suspect::Command(id.key.clone()),
            Input::Report(_, report) => Suspect::Report(report.id),
            _ => return Ok(input),
        };
        match (self.offenders.get(&suspect), input) {
            (Some(why), Input::Request(caller, _)) => {
                Err((caller, Refusal::Failed(format!("the request could not be stored: {why}"))))
            }
            (Some(why), Input::Report(connection, report)) => {
                let message = Some(format!("the result could not be stored: {why}"));
                let failure = Report { ending: Ending::Failed, message, outputs: BTreeMap::new(), ..report };
                Ok(Input::Report(connection, failure))
            }
            (_, input) => {
                self.suspect = self.is_on().then_some(suspect);
                Ok(input)
            }
        }
    }
}
