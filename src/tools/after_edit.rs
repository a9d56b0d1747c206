//! `lsp_after_edit`: what an edit did to its own files and to those that use them.

use serde::Serialize;

use super::common::call::Call;
use super::common::output::{Body, Output};
use super::common::tool::{Run, tool};
use super::common::view::{View, join_lines};
use crate::analysis::after_edit::{self, Aftermath, Finding};
use crate::analysis::refusal::Outcome;
use crate::error::Error;
use crate::printing::{fold, shorten};

const MAX_ENTRIES: usize = 20;
const MAX_MESSAGE_CHARACTERS: usize = 300;
pub const UNCHECKED: &str = "The edit was saved, but could not be checked: ";

tool! {
    name: "lsp_after_edit",
    effect: Reads,
    description: "Call after editing: errors in the changed files, and new ones in files that use them. \
        Empty if none.",
    command: {
        name: "after-edit",
        about: "Report on edited files, and on those that they broke.",
        example: "{command_name} src/util.py --keep-warm",
    },
    pub struct AfterEdit {
        /// Default: all changed since the last call
        pub paths: Option<Vec<String>> => positionals(paths),
        /// Add all changed since the last call
        pub include_changed: Option<bool>,
    }
}

#[derive(Serialize)]
pub struct Findings {
    diagnostics: Vec<Finding>,
    total: usize,
    /// The install hints of servers that these files lack.
    missing: Vec<String>,
    #[serde(skip)]
    failure: Option<Error>,
}

impl Run for AfterEdit {
    type Output = Findings;

    fn run(self, call: &mut Call) -> Outcome<Findings> {
        let with_changed = self.paths.is_none() || self.include_changed == Some(true);
        let paths: Vec<_> = self.paths.iter().flatten().map(|path| call.path(path)).collect();
        let Aftermath { mut findings, missing, failure } =
            after_edit::examine(&call.job, paths, with_changed, &|| call.caller.has_left())
                .map_err(|error| error.after(UNCHECKED))?;
        let total = findings.len();
        findings.truncate(MAX_ENTRIES);
        Ok(Findings { diagnostics: findings, total, missing, failure })
    }
}

impl Findings {
    fn entries(&self, view: &View) -> String {
        let mut lines = Vec::new();
        for Finding { diagnostic, new } in &self.diagnostics {
            lines.push(format!(
                "{}: {} {}: {}",
                view.place(&diagnostic.at),
                if *new { "new" } else { "existing" },
                diagnostic.severity.name(),
                shorten(&fold(&diagnostic.message), MAX_MESSAGE_CHARACTERS)
            ));
        }
        if self.total > self.diagnostics.len() {
            lines.push(format!("...and {} more", self.total - self.diagnostics.len()));
        }
        join_lines(lines)
    }
}

impl Output for Findings {
    const IS_SILENT_IF_WELL: bool = true;

    fn text(&self, view: &View) -> String {
        if self.total == 0 {
            return String::new();
        }
        format!("The edit was saved. Language server diagnostics:\n{}", self.entries(view))
    }

    fn print(&self, view: &View) -> Body {
        Body::Lines(self.entries(view))
    }

    fn failure(&self) -> Option<Error> {
        self.failure.clone().map(|error| error.after(UNCHECKED))
    }
}
