//! `lsp_fix`: mending the errors that have one evident cure.

use serde::Serialize;

use super::common::call::Call;
use super::common::output::{Body, Output, Status};
use super::common::tool::{Run, tool};
use super::common::view::{View, counted, join_lines};
use super::common::written::{DryRunArgs, Written};
use crate::analysis::fix::{self, Fixed};
use crate::analysis::refusal::Outcome;
use crate::client::answer::Diagnostic;
use crate::error::Code;
use crate::printing::{fold, shorten};

const MAX_LISTED: usize = 20;
const MAX_MESSAGE_CHARACTERS: usize = 300;

tool! {
    name: "lsp_fix",
    effect: Writes,
    description: "Finish a rename or move begun by hand, and add missing imports. Lists new errors left.",
    command: {
        name: "fix",
        about: "Mend the errors that HEAD lacks, where the cure is evident.",
        example: "{command_name}\n{command_name} src --dry-run",
    },
    pub struct Fix {
        paths: Option<Vec<String>> => positionals(paths),
        preview: DryRunArgs => dry_run,
    }
}

#[derive(Serialize)]
pub struct Mended {
    #[serde(flatten)]
    written: Written,
    remaining: Vec<Diagnostic>,
    #[serde(skip)]
    is_dry_run: bool,
    /// Whether every file that the changes can affect was checked.
    #[serde(skip)]
    is_complete: bool,
}

impl Run for Fix {
    type Output = Mended;

    const WORK: &str = "Fix";

    fn run(self, call: &mut Call) -> Outcome<Mended> {
        let mut paths: Vec<_> = self.paths.iter().flatten().map(|path| call.path(path)).collect();
        let session = call.job.workspace_of(paths.first().unwrap_or(&call.caller.root));
        let root = &session.workspace.root;
        for path in &paths {
            if !path.exists() {
                return Err(Code::FileNotFound.because(format!("File not found: {}", path.display())).into());
            }
            if call.job.workspace_of(path).workspace.root != *root {
                let problem =
                    format!("{} is not in {}. Fix one workspace at a time.", path.display(), root.display());
                return Err(Code::BadRequest.because(problem).into());
            }
        }
        if paths.is_empty() {
            paths.push(root.clone());
        }
        let is_dry_run = self.preview.is_dry_run();
        let Fixed { plan, verified, remaining, old_names, leftovers } =
            fix::fix(&call.job, &session, paths, is_dry_run)?;
        let written = Written::new(&plan, is_dry_run, "Fixed", "Would fix").verified(verified);
        Ok(Mended {
            written: written.leaving(old_names.join("\", \""), leftovers),
            remaining,
            is_dry_run,
            is_complete: call.job.with_coverage(|coverage| coverage.failures().is_empty()),
        })
    }

    fn only_reads(&self) -> bool {
        self.preview.is_dry_run()
    }
}

impl Mended {
    fn remaining(&self, view: &View) -> Vec<String> {
        if self.remaining.is_empty() {
            return Vec::new();
        }
        let mut lines = vec![format!("{} with no evident cure:", counted(self.remaining.len(), "new error"))];
        for error in self.remaining.iter().take(MAX_LISTED) {
            let message = fold(&error.message);
            lines.push(format!(
                "{}: error: {}",
                view.place(&error.at),
                shorten(&message, MAX_MESSAGE_CHARACTERS)
            ));
        }
        if self.remaining.len() > MAX_LISTED {
            lines.push(format!("...and {} more", self.remaining.len() - MAX_LISTED));
        }
        lines
    }
}

impl Output for Mended {
    fn text(&self, view: &View) -> String {
        join_lines([self.written.text(view)].into_iter().chain(self.remaining(view)))
    }

    fn print(&self, view: &View) -> Body {
        if self.is_dry_run { self.written.print(view) } else { Body::Lines(self.text(view)) }
    }

    fn remarks(&self, view: &View) -> Vec<String> {
        let mut remarks = self.written.remarks(view);
        if self.is_dry_run {
            remarks.extend(self.remaining(view));
        }
        remarks
    }

    fn status(&self) -> Status {
        match (self.remaining.is_empty(), self.is_complete) {
            (false, _) => Status::Negative,
            (true, true) => Status::Done,
            (true, false) => Status::CouldNot,
        }
    }
}
