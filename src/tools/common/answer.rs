//! A tool's result together with its coverage, in the form that each frontend needs.
//!
//! What must hold: a frontend gets at a result only through these methods, and each of them tells
//! the gaps of the coverage in a place that its reader really sees.

use serde_json::value::RawValue;

use super::account::{self, Cause, Gap, Told};
use super::output::{AnyOutput, Body, Certainty, Printout, Status};
use super::view::View;
use crate::error::{Code, Error, Result};
use crate::printing::fold;
use crate::session::coverage::{Coverage, Covered};

pub struct Answer<'a> {
    output: Box<dyn AnyOutput>,
    coverage: Coverage,
    view: View<'a>,
}

/// The same answer for a model and for a program.
pub struct Reply {
    pub output: String,
    pub data: Box<RawValue>,
}

impl<'a> Answer<'a> {
    pub fn new(covered: Covered<Box<dyn AnyOutput>>, view: View<'a>) -> Answer<'a> {
        let (output, coverage) = covered.into_parts();
        Answer { output, coverage, view }
    }

    /// For the line protocol.
    pub fn reply(&self) -> Result<Reply> {
        let gaps = self.gaps_if_answered()?;
        let mut output = self.output.text(&self.view);
        for gap in &gaps {
            let lacks_server =
                matches!(gap.cause, Cause::Failure(error, _) if error.code == Code::ServerNotFound);
            if !(lacks_server && self.output.is_silent_if_well()) {
                add_note(&mut output, &gap.text);
            }
        }
        self.add_notices(&mut output);
        Ok(Reply { output, data: self.data(&gaps)? })
    }

    /// For a model that has asked. A failure that it has heard of gets only a few words.
    pub fn text_for_model(&self, told: &mut Told) -> Result<String> {
        let mut text = self.output.text(&self.view);
        told.forget_mended(&self.coverage);
        for gap in self.gaps_if_answered()? {
            match &gap.cause {
                Cause::Failure(_, files) if !told.is_news(&gap.cause) => {
                    let files = account::name_files(files, &self.view);
                    add_note(&mut text, &format!("Could not check {files}, for the same reason as before."));
                }
                _ => add_note(&mut text, &gap.text),
            }
        }
        if text.is_empty() {
            for exclusion in account::exclusions(&self.coverage, &self.view) {
                add_note(&mut text, &format!("Did not check {exclusion}"));
            }
        }
        self.add_notices(&mut text);
        // Some model APIs reject an empty text.
        Ok(if text.is_empty() { "Nothing to report".to_owned() } else { text })
    }

    /// For a model that has not asked, after its edit. It hears of each cause once.
    pub fn text_for_hook(&self, told: &mut Told) -> String {
        let mut text = self.output.text(&self.view);
        told.forget_mended(&self.coverage);
        for gap in account::gaps(&self.coverage, &self.view) {
            if told.is_news(&gap.cause) {
                if text.is_empty() {
                    text.push_str("The edit was saved.");
                }
                add_note(&mut text, &gap.text);
            }
        }
        self.add_notices(&mut text);
        text
    }

    /// Whether nothing was found, for a caller that prints nothing.
    pub fn is_empty(&self) -> bool {
        self.output.is_empty()
    }

    /// For a shell.
    pub fn printout(&self) -> Result<Printout> {
        let gaps = self.gaps_if_answered()?;
        let is_empty = self.output.is_empty();
        let wants_json = self.view.caller.shell.as_ref().is_some_and(|shell| shell.json);
        let body = if wants_json {
            Body::Json(self.data(&gaps)?)
        } else if is_empty {
            Body::Nothing(self.output.text(&self.view))
        } else {
            self.output.print(&self.view)
        };
        let mut remarks = if wants_json { Vec::new() } else { self.output.remarks(&self.view) };
        remarks.extend(gaps.iter().map(|gap| gap.text.clone()));
        remarks.extend(self.coverage.notices.iter().cloned());

        let has_failures = gaps.iter().any(|gap| matches!(gap.cause, Cause::Failure(..)));
        let status = if has_failures && (is_empty || self.output.is_silent_if_well()) {
            Status::CouldNot
        } else if is_empty {
            Status::Negative
        } else {
            self.output.status()
        };
        Ok(Printout { body, remarks, status })
    }

    fn gaps_if_answered(&self) -> Result<Vec<Gap<'_>>> {
        match self.output.failure() {
            Some(error) => Err(with_notices(error, &self.coverage)),
            None => Ok(account::gaps(&self.coverage, &self.view)),
        }
    }

    fn data(&self, gaps: &[Gap]) -> Result<Box<RawValue>> {
        self.output.data(Certainty {
            settled: self.coverage.settled(),
            caveats: gaps.iter().map(|gap| gap.text.as_str()).collect(),
            notices: &self.coverage.notices,
        })
    }

    fn add_notices(&self, text: &mut String) {
        for notice in &self.coverage.notices {
            add_note(text, notice);
        }
    }
}

/// What happened on the way must be heard even if the request then fails.
pub fn with_notices(mut error: Error, coverage: &Coverage) -> Error {
    for notice in &coverage.notices {
        add_note(&mut error.message, notice);
    }
    error
}

fn add_note(text: &mut String, note: &str) {
    if !text.is_empty() {
        text.push('\n');
    }
    text.push_str("Note: ");
    text.push_str(&fold(note));
}
