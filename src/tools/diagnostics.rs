//! `lsp_diagnostics`.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::common::arguments::choice;
use super::common::call::Call;
use super::common::output::Output;
use super::common::page::{Page, PageArgs};
use super::common::tool::{Run, tool};
use super::common::view::{View, counted};
use crate::analysis::check::{self, CheckRun, Files};
use crate::analysis::refusal::Outcome;
use crate::client::answer::{Diagnostic, Severity};
use crate::error::Code;
use crate::printing::fold;

tool! {
    name: "lsp_diagnostics",
    effect: Reads,
    description: "Current errors and warnings of a file, a directory, or all files used so far. Faster \
        than a build.",
    pub struct Diagnostics {
        file_path: Option<String>,
        severity: Option<SeverityChoice>,
        page: PageArgs,
    }
}

choice! {
    pub enum SeverityChoice {
        Error = "error", Warning = "warning", Information = "information", Hint = "hint", All = "all",
    }
}

impl SeverityChoice {
    pub fn range(self) -> RangeInclusive<Severity> {
        let only = match self {
            SeverityChoice::Error => Severity::Error,
            SeverityChoice::Warning => Severity::Warning,
            SeverityChoice::Information => Severity::Information,
            SeverityChoice::Hint => Severity::Hint,
            SeverityChoice::All => return Severity::Error..=Severity::Hint,
        };
        only..=only
    }
}

#[derive(Serialize)]
pub struct DiagnosticList {
    diagnostics: Page<Diagnostic>,
    total: usize,
    #[serde(skip)]
    names_files: bool,
    #[serde(skip)]
    names_sources: bool,
}

impl Run for Diagnostics {
    type Output = DiagnosticList;

    fn run(self, call: &mut Call) -> Outcome<DiagnosticList> {
        DiagnosticList::of(
            call,
            self.file_path,
            self.severity.unwrap_or(SeverityChoice::All).range(),
            &self.page,
        )
    }
}

impl DiagnosticList {
    /// Of the file or folder `given`, or else of all files used so far.
    pub fn of(
        call: &Call,
        given: Option<String>,
        wanted: RangeInclusive<Severity>,
        page: &PageArgs,
    ) -> Outcome<DiagnosticList> {
        let given = given.unwrap_or_default();
        let path = call.path(&given);
        let is_one_file = !given.is_empty() && !path.is_dir();
        let mut files = Files::default();
        if given.is_empty() {
            files.named = check::used_files(&call.job);
        } else if is_one_file {
            files.named = vec![call.file(&given)?];
        } else {
            files.found = call.job.source_files(&path)?;
        }
        // Warnings are needed to tell later which are new.
        let mildest = Severity::Warning.max(*wanted.end());
        let CheckRun { mut diagnostics, checked, failure } =
            check::run_and_remember(&call.job, files, mildest, &call.caller.conversation);
        if let Some(cause) = failure {
            return Err(cause.into());
        }
        if checked.is_empty() && !given.is_empty() {
            let message = format!("No file in {given} belongs to a project that has a language server");
            return Err(Code::NoServer.because(message).into());
        }
        diagnostics.retain(|each| wanted.contains(&each.severity));
        let diagnostics = page.cut(diagnostics, call.caller.max_diagnostics);
        Ok(DiagnosticList {
            total: diagnostics.total,
            diagnostics,
            names_files: !is_one_file,
            names_sources: checked.len() > 1,
        })
    }
}

/// Empty unless the caller wants context. A compiler may list dozens of candidates for one call.
fn notes(view: &View, diagnostic: &Diagnostic) -> String {
    const MOST: usize = 3;
    let mut text = String::new();
    if !view.context {
        return text;
    }
    for note in diagnostic.related.iter().take(MOST) {
        text +=
            &format!("\n    {}:{}: note: {}", view.path(&note.at.path), note.at.line, fold(&note.message));
    }
    if diagnostic.related.len() > MOST {
        text += &format!("\n    ...and {}", counted(diagnostic.related.len() - MOST, "more note"));
    }
    text
}

impl Output for DiagnosticList {
    fn text(&self, view: &View) -> String {
        let mut lines = Vec::new();
        for same_file in self.diagnostics.items.chunk_by(|a, b| a.at.path == b.at.path) {
            if self.names_files {
                lines.push(view.path(&same_file[0].at.path));
            }
            for each in same_file {
                let mut line =
                    format!("{} [{}]: {}", each.severity.name(), each.at.start(), fold(&each.message));
                if self.names_sources {
                    line += &format!(" ({})", fold(&each.source));
                }
                lines.push(line + &view.source_line("\n    ", &each.at) + &notes(view, each));
            }
        }
        self.diagnostics.text(view, "diagnostics", "No diagnostics found", lines.into_iter())
    }
}
