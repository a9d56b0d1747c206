//! `lsp_check`, behind `lspipe check` and `lspipe diagnostics`: many files' diagnostics and fates.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::common::account::{self, Cause};
use super::common::call::Call;
use super::common::output::Output;
use super::common::tool::{Run, tool};
use super::common::view::{View, counted};
use super::diagnostics::SeverityChoice;
use crate::analysis::check::{self, Checked, Files, Shard};
use crate::analysis::refusal::Outcome;
use crate::analysis::since::Span;
use crate::client::answer::{Diagnostic, Severity};
use crate::error::Code;
use crate::fate::{Fate, Settled};

const NOTHING_CHECKED: &str =
    "Nothing was checked: no file here belongs to a project with a language server. See `lspipe doctor`.";

tool! {
    name: "lsp_check",
    effect: Reads,
    pub struct Check {
        paths: Vec<String>,
        /// The mildest to list
        severity: Option<SeverityChoice>,
        /// K/N
        shard: Option<String>,
        /// Only what is new since the merge base with this commit
        since: Option<String>,
        /// Only what the index adds to HEAD
        staged: Option<bool>,
        /// The index, if it is not the repository's own
        index_file: Option<String>,
        /// List each file's fate
        coverage: Option<bool>,
    }
}

#[derive(Deserialize, Serialize)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    pub total: usize,
    /// How many more the earlier state had too, if one was compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<usize>,
    /// This and `notices` are added to every reply, so only its reader finds them here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settled: Option<Settled>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    pub checked: Vec<Checked>,
    pub skipped: Vec<String>,
    /// Why the result cannot be relied on at all.
    pub blind: Vec<String>,
    /// Why it is only assumed or partial.
    pub uncertain: Vec<String>,
    /// What may lie hidden behind the errors found.
    pub hidden: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<Vec<FileFate>>,
}

#[derive(Deserialize, Serialize)]
struct FileFate {
    path: String,
    /// `checked`, `excluded` or `failed`.
    fate: String,
    reason: Option<String>,
}

impl Run for Check {
    type Output = Report;

    fn run(self, call: &mut Call) -> Outcome<Report> {
        call.job.per_answer = true;
        let shard: Option<Shard> = self.shard.as_deref().map(str::parse).transpose()?;
        let span = match (&self.since, self.staged == Some(true)) {
            (Some(_), true) => {
                return Err(Code::BadRequest.because("Give --since or --staged, not both").into());
            }
            (Some(reference), false) => Some(Span::since(&call.job, reference)?),
            (None, true) => Some(Span::staged(&call.job, self.index_file.map(Into::into))?),
            (None, false) => None,
        };
        let mut files = Files::default();
        for given in &self.paths {
            let path = call.path(given);
            if path.is_dir() {
                files.found.extend(call.job.source_files(&path)?);
                if let Some(span) = &span {
                    span.adjust(&call.job, &path, &mut files.found)?;
                }
            } else {
                files.named.push(call.file(given)?);
            }
        }
        let of_other_shards = match shard {
            Some(shard) => files.keep_shard(shard, &call.job.session.home.workspace.root),
            None => Files::default(),
        };
        let mildest = self.severity.map_or(Severity::Warning, |severity| *severity.range().end());
        let (run, old) = match span {
            Some(span) => span.check(&call.job, files, mildest).map(|(run, old)| (run, Some(old)))?,
            None => (check::run(&call.job, files, mildest), None),
        };

        let account = call.job.cover(());
        let mut report = Report {
            total: run.diagnostics.len(),
            diagnostics: run.diagnostics,
            old,
            settled: None,
            notices: Vec::new(),
            checked: run.checked,
            skipped: account::exclusions(&account.coverage, &call.view),
            blind: Vec::new(),
            uncertain: Vec::new(),
            hidden: Vec::new(),
            coverage: None,
        };
        for gap in account::gaps(&account.coverage, &call.view) {
            match gap.cause {
                Cause::Failure(..) => report.blind.push(gap.text),
                Cause::Caveat(caveat) if caveat.behind_errors => report.hidden.push(gap.text),
                Cause::Caveat(_) => report.uncertain.push(gap.text),
            }
        }
        if self.coverage == Some(true) {
            report.coverage = Some(account.coverage.files().map(FileFate::of).collect());
        }
        // An empty shard passes only if another has something to check.
        if report.blind.is_empty()
            && report.checked.is_empty()
            && !check::would_check_any(&call.job, of_other_shards)
        {
            report.blind.push(NOTHING_CHECKED.to_owned());
        }
        call.job.accept(account);
        Ok(report)
    }
}

impl FileFate {
    fn of((path, fate): (&Path, &Fate)) -> FileFate {
        let (fate, reason) = match fate {
            Fate::Checked(()) => ("checked", None),
            Fate::Excluded(reason) => ("excluded", Some(reason.clone())),
            Fate::Failed(cause) => ("failed", Some(cause.message.clone())),
        };
        FileFate { path: path.to_string_lossy().into_owned(), fate: fate.to_owned(), reason }
    }
}

impl Output for Report {
    fn text(&self, _: &View) -> String {
        counted(self.total, "diagnostic")
    }
}
