//! What a conversation's edits did to their own files, and to all that depend on them.
//!
//! What must hold: a diagnostic stops being new only once the conversation has heard of it. So its
//! history is brought up to date last, and a file that was not checked, or not told of, stays owed.

mod changes;
mod look;
mod schedule;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::change::cause::Cause;
use crate::client::answer::Severity;
use crate::error::{Error, Result};
use crate::session::{Job, WorkspaceSession};
use crate::wait::lock;
use crate::workspace::paths;
use changes::Changes;
pub use look::{Finding, catch_up};
use look::{Look, Report};

pub struct Question<'a> {
    pub conversation: &'a str,
    /// Where the conversation works.
    pub root: &'a Path,
    pub paths: Vec<PathBuf>,
    /// Also look at all that changed since the last look.
    pub with_changed: bool,
    /// Set for a hook, whose `paths` are what the conversation itself has just written.
    pub is_unasked: bool,
    /// After this no more files are begun, so that there is time to answer.
    pub stop_at: Option<Instant>,
    pub has_left: &'a dyn Fn() -> bool,
}

#[derive(Default)]
pub struct Aftermath {
    /// The new first, then the worst, then those in the changed files.
    pub findings: Vec<Finding>,
    /// Those that explain some finding.
    pub causes: Vec<Cause>,
    /// For each file, how many errors that an earlier look told of are still there.
    pub standing: BTreeMap<PathBuf, usize>,
    /// Whether there were such errors before this look.
    pub had_standing: bool,
    pub has_changed: bool,
    /// Files that may be affected, and for which there was no time.
    pub unreached: Vec<PathBuf>,
    /// The install hints of servers that the files lack.
    pub missing: Vec<String>,
    /// Set if a server broke down, and no other checked anything.
    pub failure: Option<Error>,
}

/// A workspace, and the paths in it that a question names.
struct Part {
    session: Arc<WorkspaceSession>,
    /// Those that were given as files.
    named: BTreeSet<PathBuf>,
    /// Those that were found in a folder.
    listed: BTreeSet<PathBuf>,
    with_changed: bool,
}

pub fn examine(job: &Job, question: &Question) -> Result<Aftermath> {
    let mut aftermath = Aftermath::default();
    let mut is_any_checked = false;
    for part in parts(job, question)? {
        let session = &part.session;
        let conversation = lock(&session.history).conversation(question.conversation);
        let mut conversation = lock(&conversation);
        let asker = if question.is_unasked { Some(question.conversation) } else { None };
        let changes =
            Changes::gather(session, &mut conversation, &part.named, &part.listed, part.with_changed, asker)?;
        let look = Look { job, session, changes: &changes, stop_at: question.stop_at };
        let report = look.run(&conversation)?;
        is_any_checked |= !report.seen.is_empty();
        aftermath.has_changed |= changes.is_any_real();
        aftermath.had_standing |= !conversation.standing().is_empty();
        if !(question.has_left)() {
            look.remember(&mut conversation, &report);
        }
        aftermath.add(report, conversation.standing());
    }
    if is_any_checked {
        aftermath.failure = None;
    }
    aftermath.findings.sort_by_cached_key(|each| {
        (!each.new, each.diagnostic.severity, !each.is_in_changed_file, each.diagnostic.at.clone())
    });
    Ok(aftermath)
}

fn parts(job: &Job, question: &Question) -> Result<Vec<Part>> {
    let mut parts = BTreeMap::new();
    for path in &question.paths {
        let part = part_of(&mut parts, job.workspace_of(path));
        if path.is_dir() {
            part.listed.extend(job.source_files(path)?);
        } else {
            part.named.insert(path.clone());
        }
    }
    if question.with_changed {
        let own = job.workspace_of(question.root);
        for session in job.session.workspaces() {
            // A folder such as /tmp holds other programs' files beside the one that the conversation wrote.
            let works_there = paths::is_repository(&session.workspace.root)
                && (parts.contains_key(&session.workspace.root)
                    || lock(&session.history).find(question.conversation).is_some());
            if works_there || !question.is_unasked || Arc::ptr_eq(&session, &own) {
                part_of(&mut parts, session).with_changed = true;
            }
        }
    }
    Ok(parts.into_values().collect())
}

fn part_of(parts: &mut BTreeMap<PathBuf, Part>, session: Arc<WorkspaceSession>) -> &mut Part {
    let root = session.workspace.root.clone();
    let empty = Part { session, named: BTreeSet::new(), listed: BTreeSet::new(), with_changed: false };
    parts.entry(root).or_insert(empty)
}

impl Aftermath {
    /// `told` counts each file's errors that have been told of, which may include the report's own.
    fn add(&mut self, report: Report, mut told: BTreeMap<PathBuf, usize>) {
        let mut numbers = BTreeMap::new();
        for mut finding in report.findings {
            let error = &finding.diagnostic;
            if finding.new && error.severity == Severity::Error {
                if let Some(count) = told.get_mut(&*error.at.path) {
                    *count = count.saturating_sub(1);
                }
                finding.cause = report.causes.iter().position(|cause| cause.explains(error)).map(|own| {
                    *numbers.entry(own).or_insert_with(|| {
                        self.causes.push(report.causes[own].clone());
                        self.causes.len() - 1
                    })
                });
            }
            self.findings.push(finding);
        }
        self.standing.extend(told.into_iter().filter(|(_, count)| *count > 0));
        self.unreached.extend(report.unreached);
        self.missing.extend(report.missing);
        self.failure = self.failure.take().or(report.failure);
    }
}
