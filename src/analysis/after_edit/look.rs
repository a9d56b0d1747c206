//! One look at one workspace: which files to check, and which of their diagnostics are news.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use super::changes::Changes;
use super::schedule::{FIRST_FILES, diagnose_until};
use crate::analysis::change::cause::{self, Cause};
use crate::analysis::change::comparison::Comparison;
use crate::analysis::change::reach;
use crate::analysis::change::revision;
use crate::analysis::change::states::{Diagnosed, Scrutiny};
use crate::analysis::fates::is_breakdown;
use crate::client::answer::{Diagnostic, Severity};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::syntax_of;
use crate::error::{Code, Error, Result};
use crate::fate::Fate;
use crate::session::coverage::Coverage;
use crate::session::diagnostic_diff::Fingerprint;
use crate::session::history::{Conversation, Debt, Rename, Seen};
use crate::session::{Job, WorkspaceSession};
use crate::wait::lock;

#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub diagnostic: Diagnostic,
    pub new: bool,
    /// Its number among the causes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<usize>,
    #[serde(skip)]
    pub is_in_changed_file: bool,
}

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub causes: Vec<Cause>,
    /// For each file that some server checked.
    pub seen: BTreeMap<PathBuf, Seen>,
    /// Those whose server broke down or ran out of time.
    pub failed: HashSet<PathBuf>,
    pub unreached: Vec<PathBuf>,
    pub missing: Vec<String>,
    pub failure: Option<Error>,
}

type Found = BTreeMap<PathBuf, Vec<Diagnostic>>;

pub struct Look<'a> {
    pub job: &'a Job<'a>,
    pub session: &'a WorkspaceSession,
    pub changes: &'a Changes,
    pub stop_at: Option<Instant>,
}

fn scrutiny(wanted: HashSet<PathBuf>, named: HashSet<PathBuf>) -> Scrutiny {
    Scrutiny { mildest: Severity::Warning, wanted, named, with_imports: true }
}

impl Look<'_> {
    pub fn run(&self, conversation: &Conversation) -> Result<Report> {
        let Look { job, session, changes, stop_at } = *self;
        let scrutiny = scrutiny(self.wanted(), changes.named.clone());
        let (now, unreached) = diagnose_until(job, session, self.files(conversation)?, &scrutiny, stop_at)?;
        let Diagnosed { mut found, coverage, .. } = now;
        let mut report = Report { unreached, ..Report::default() };
        self.account_for(coverage, &mut report);

        let origins = revision::origins(&changes.revisions);
        let errors: Vec<_> =
            found.values().flatten().filter(|each| each.severity == Severity::Error).collect();
        report.causes = cause::find(job, &changes.revisions, &origins, &errors);
        let mut comparison =
            Comparison::new(changes.earlier.clone(), origins, cause::renamed(&report.causes));
        let mut earlier = BTreeMap::new();
        for file in found.keys() {
            let Some(seen) = conversation.seen.get(comparison.origin(file)) else { continue };
            if !seen.is_outdated {
                comparison.known.insert(file.clone(), seen.inherited.clone());
            }
            earlier.insert(file.clone(), seen);
        }
        if !changes.has_no_past {
            let mut unfinished = comparison.learn(job, session, self.faulty(&found), &scrutiny)?;
            unfinished.extend(self.drop_what_was_put_off(
                conversation,
                &comparison,
                &mut found,
                &scrutiny,
            )?);
            for (file, cause) in unfinished {
                found.remove(&file);
                report.failed.insert(file.clone());
                job.record(file, Fate::Failed(cause));
            }
        }
        for (file, found) in found {
            let told = earlier.get(&file).map_or(&[][..], |seen| &seen.told);
            if earlier.get(&file).is_some_and(|seen| seen.is_outdated) {
                comparison.disown(&file, told);
            }
            let seen = self.sort_out(&comparison, &file, found, told, &mut report.findings);
            report.seen.insert(file, seen);
        }
        Ok(report)
    }

    /// A changed file is checked even if its project leaves it out, as it does a new one that no build lists
    /// yet. One that the language's tools never read cannot break anything, and has to be named.
    fn wanted(&self) -> HashSet<PathBuf> {
        let Changes { changed, named, .. } = self.changes;
        let is_never_built = |file: &Path| {
            syntax_of(file).is_never_built(file.strip_prefix(&self.session.workspace.root).unwrap_or(file))
        };
        changed.iter().filter(|file| named.contains(*file) || !is_never_built(file)).cloned().collect()
    }

    fn faulty<'f>(&self, found: &'f Found) -> impl Iterator<Item = &'f PathBuf> {
        found.iter().filter(|(_, found)| found.iter().any(|each| self.matters(each))).map(|(file, _)| file)
    }

    /// Takes out the files that are seen for the first time, and whose new errors all come from changes that
    /// were not asked about. A look at those changes will tell of them. Returns as `Comparison::learn`.
    fn drop_what_was_put_off(
        &self,
        conversation: &Conversation,
        comparison: &Comparison,
        found: &mut Found,
        scrutiny: &Scrutiny,
    ) -> Result<Vec<(PathBuf, Error)>> {
        let Changes { put_off, changed, .. } = self.changes;
        if put_off.is_empty() {
            return Ok(Vec::new());
        }
        let has_news = |comparison: &Comparison, file: &Path, found: &[Diagnostic]| {
            comparison.are_new(file, found).contains(&true)
        };
        let mut suspects: Vec<_> = self.faulty(found).cloned().collect();
        suspects.retain(|file| {
            !changed.contains(file)
                && !conversation.seen.contains_key(file)
                && has_news(comparison, file, &found[file])
        });
        let mut of_asked = comparison.without(put_off);
        let unfinished = of_asked.learn(self.job, self.session, suspects.iter(), scrutiny)?;
        found.retain(|file, found| !of_asked.known.contains_key(file) || has_news(&of_asked, file, found));
        Ok(unfinished)
    }

    /// The named first, then the other changed ones, and then the likeliest to be broken.
    fn files(&self, conversation: &Conversation) -> Result<Vec<PathBuf>> {
        let Changes { revisions, changed, named, with_owed, .. } = self.changes;
        let config = self.session.config()?;
        let mut files = reach::affected(self.session, revisions)?;
        for file in changed.iter().filter(|file| !revisions.contains_key(*file) && file.exists()) {
            if config.knows(file) {
                files.push(file.clone());
            } else {
                self.job.record(file.clone(), Fate::Excluded("No language server is enabled".into()));
            }
        }
        if *with_owed {
            files.extend(conversation.owed.keys().filter(|file| file.exists()).cloned());
        }
        let mut listed = HashSet::new();
        files.retain(|file| listed.insert(file.clone()));
        if files.len() > FIRST_FILES {
            reach::sort_by_likelihood(&mut files, revisions);
        }
        files.sort_by_cached_key(|file| (!named.contains(file), !changed.contains(file)));
        Ok(files)
    }

    /// A warning in another file is of no concern to an edit.
    fn matters(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.severity == Severity::Error || self.changes.changed.contains(&*diagnostic.at.path)
    }

    fn account_for(&self, mut coverage: Coverage, report: &mut Report) {
        let job = self.job;
        coverage.excuse(|file, cause| {
            let is_unserved = cause.code == Code::NoServer && self.session.route(file).is_err();
            if is_unserved || (cause.code == Code::ServerNotFound && CATALOGUE.is_markup(file)) {
                return job.stray_reason(file, cause).or_else(|| Some(cause.to_string()));
            }
            // Unlike the gate, this tells of a missing server for stray code that somebody is working on.
            if cause.code == Code::ServerNotFound && self.changes.changed.contains(file) {
                return None;
            }
            if self.changes.named.contains(file) && cause.code == Code::NoServer {
                return None;
            }
            job.stray_reason(file, cause)
        });
        for (cause, files) in coverage.failures() {
            if cause.code == Code::ServerNotFound {
                report.missing.push(cause.message.clone());
            } else if is_breakdown(cause) {
                report.failure.get_or_insert_with(|| cause.clone());
                report.failed.extend(files.into_iter().map(Path::to_owned));
            }
        }
        job.absorb(coverage);
    }

    /// Adds a file's findings to `findings`, and returns what to remember of it.
    fn sort_out(
        &self,
        comparison: &Comparison,
        file: &Path,
        found: Vec<Diagnostic>,
        told: &[Fingerprint],
        findings: &mut Vec<Finding>,
    ) -> Seen {
        let mut are_own = comparison.are_new(file, &found);
        let mut seen = Seen::default();
        for (each, is_own) in found.iter().zip(&mut are_own) {
            *is_own &= self.matters(each);
            if *is_own { &mut seen.told } else { &mut seen.inherited }.push(Fingerprint::of(each));
        }
        let mut are_untold = comparison.are_beyond(told, &seen.told).into_iter();
        let is_in_changed_file = self.changes.changed.contains(file);
        for (diagnostic, is_own) in found.into_iter().zip(are_own) {
            let new = is_own && are_untold.next() == Some(true);
            if new || is_in_changed_file {
                findings.push(Finding { diagnostic, new, cause: None, is_in_changed_file });
            }
        }
        seen
    }

    /// Call once the conversation is sure to hear of the report.
    pub fn remember(&self, conversation: &mut Conversation, report: &Report) {
        self.changes.settle(conversation);
        if self.changes.with_owed {
            conversation.owed.clear();
        }
        for (file, _) in self.changes.revisions.iter().filter(|(_, revision)| revision.after.is_none()) {
            conversation.seen.remove(file);
        }
        for (file, seen) in &report.seen {
            // What one server found in a file says nothing of what another failed to look for.
            if report.failed.contains(file) {
                continue;
            }
            conversation.owed.remove(file);
            // With no commit to go by, a file's own errors are new until it has been looked at itself.
            let has_past = conversation.base.is_some() || conversation.seen.contains_key(file);
            if has_past || self.changes.changed.contains(file) || !seen.told.is_empty() {
                conversation.seen.insert(file.clone(), seen.clone());
            }
        }
        conversation.owed.extend(report.failed.iter().map(|file| (file.clone(), Debt::Untold)));
        conversation.owed.extend(report.unreached.iter().map(|file| (file.clone(), Debt::Unreached)));
        if conversation.owed.is_empty() {
            conversation.unsettled.clear();
        }

        let mut history = lock(&self.session.history);
        history
            .used
            .extend(self.changes.changed.iter().filter(|file| report.seen.contains_key(*file)).cloned());
        for cause in &report.causes {
            match cause.clone() {
                Cause::Renamed { old, new, at, .. } => {
                    history.renames.insert(Rename { file: at.path.to_path_buf(), old, new });
                }
                Cause::Moved { from, to } => {
                    history.origins.insert(to, from);
                }
                _ => {}
            }
        }
    }
}

/// Checks files that a conversation's last look did not reach, while nobody is waiting. Those that have
/// no error are settled, and the others are left for its next look. Returns whether more remain.
pub fn catch_up(job: &Job, name: &str, stop_at: Instant) -> Result<bool> {
    let mut is_unfinished = false;
    for session in job.session.workspaces() {
        let Some(conversation) = lock(&session.history).find(name) else { continue };
        let mut conversation = lock(&conversation);
        let files = conversation.unreached();
        let scrutiny = scrutiny(HashSet::new(), HashSet::new());
        let (now, unreached) = diagnose_until(job, &session, files.clone(), &scrutiny, Some(stop_at))?;
        conversation.owed.extend(files.into_iter().map(|file| (file, Debt::Untold)));
        for (file, fate) in now.coverage.files() {
            let found = now.found.get(file).map_or(&[][..], Vec::as_slice);
            let has_errors = found.iter().any(|each| each.severity == Severity::Error);
            if !has_errors && !matches!(fate, Fate::Failed(_)) && now.coverage.caveats().is_empty() {
                conversation.owed.remove(file);
                conversation.record(file, found);
            }
        }
        is_unfinished |= !unreached.is_empty();
        conversation.owed.extend(unreached.into_iter().map(|file| (file, Debt::Unreached)));
    }
    Ok(is_unfinished)
}
