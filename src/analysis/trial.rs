//! The trial: what does going from these texts to those break? Every verified write goes through it.
//!
//! What must hold: an edit is called verified only if each file that can depend on it was diagnosed
//! with the new texts, and has no error that it lacked with the old ones. Servers are shown the new
//! texts without their being written, and a compiler gets a copy. Only where a server must see files
//! come or go, or reads nothing but the disk, is the edit written first, and undone if it fails.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::change::inputs::is_code;
use super::change::reach::affected;
use super::change::revision::{Revision, Revisions};
use super::check::check_share;
use super::dependents::{Through, dependents};
use super::fates::is_breakdown;
use super::refusal::{Outcome, Refusal, Stop};
use super::write::{announce, commit, lock_for};
use crate::client::answer::{Diagnostic, Severity};
use crate::config::catalogue::CATALOGUE;
use crate::config::launch::LaunchPlan;
use crate::dialect::{Contents, LanguageServer};
use crate::edit::node::Node;
use crate::edit::plan::Plan;
use crate::error::{Code, Result};
use crate::fate::Fate;
use crate::session::coverage::{Coverage, Covered};
use crate::session::diagnostic_diff::{Fingerprint, are_new};
use crate::session::{Job, Share};
use crate::wait::{Access, lock};

pub struct Trial<'a> {
    pub plan: &'a Plan,
    /// The files to check beside the edited ones, by their paths before the edit.
    pub bystanders: Vec<PathBuf>,
    /// Some of those read an edited file that is not code, such as a manifest. No server can be shown that.
    pub changes_inputs: bool,
    /// Names that the edit exchanges. An old error may quote one before and the other after.
    pub renamed: Vec<(&'a str, &'a str)>,
    /// Looks for harm that is no error, while each server sees the new texts.
    pub inspect: Option<&'a Inspection<'a>>,
}

pub type Inspection<'a> = dyn Fn(&LanguageServer, &[PathBuf]) -> Result<Option<Refusal>> + Sync + 'a;

/// It runs while the disk holds the old texts.
type Sift<'a> = &'a mut dyn FnMut(Vec<Diagnostic>) -> Result<Vec<Diagnostic>>;

/// The errors of one state.
struct Findings {
    errors: Vec<Diagnostic>,
    coverage: Coverage,
    objection: Option<Refusal>,
}

/// Diagnoses files as they would be with `contents` laid over the disk. Those among `changed` are checked
/// even if their project would leave them out. `then` runs for each server while it still sees `contents`.
fn diagnose_as(
    job: &Job,
    files: Vec<PathBuf>,
    changed: &HashSet<PathBuf>,
    contents: &Contents,
    then: impl Fn(&LanguageServer, &[PathBuf]) -> Result<()> + Sync,
) -> Covered<Vec<Share<Vec<Diagnostic>>>> {
    let access = if contents.is_empty() { Access::Shared } else { Access::Exclusive };
    let is_main = |launch: &LaunchPlan| !launch.config.spec.linter;
    job.fan_out(files, is_main, access, |server, share| {
        let _overlay = server.show(contents);
        let fates = check_share(server, share, changed, Severity::Error)?;
        then(server, share)?;
        Ok(fates)
    })
}

impl<'a> Trial<'a> {
    /// For an edit that may change anything about its files.
    pub fn of_any_edit(job: &Job, plan: &'a Plan) -> Result<Trial<'a>> {
        let session = job.workspace_of(&plan.workspace);
        let config = session.config()?;
        let (mut code, mut inputs) = (Vec::new(), Revisions::new());
        for each in plan.files() {
            if is_code(&config, &each.path) {
                code.push(each.path.clone());
            } else {
                // Backwards, since the disk stands for the later state there.
                let revision =
                    Revision { before: each.after.contents(), after: each.before.contents(), is_exact: true };
                inputs.insert(each.path.clone(), revision);
            }
        }
        let mut bystanders = affected(&session, &inputs)?;
        bystanders.retain(|file| is_code(&config, file));
        let changes_inputs = !bystanders.is_empty();
        bystanders.extend(dependents(&session, &code, Through::AnyImport));
        Ok(Trial { plan, bystanders, changes_inputs, renamed: Vec::new(), inspect: None })
    }

    /// Commits the plan unless it does harm. Returns whether that was made sure of.
    pub fn verify_and_commit(&self, job: &Job, dry_run: bool) -> Outcome<bool> {
        self.verify_and_commit_with(job, dry_run, &mut Ok)
    }

    /// As `verify_and_commit`, where only those errors can count against the plan that pass `sift`.
    pub fn verify_and_commit_with(&self, job: &Job, dry_run: bool, sift: Sift) -> Outcome<bool> {
        let workspace = &job.workspace_of(&self.plan.workspace).workspace;
        if self.plan.differences.is_empty() {
            return Ok(true);
        }
        let files = self.files(job);
        if !self.needs_the_disk(job, &files) {
            let contents = self.plan.files().map(|each| (each.path.clone(), each.after.contents())).collect();
            let verified = self.judge(job, self.examine(job, files, &contents, self.inspect), sift)?;
            commit(job, workspace, self.plan, dry_run)?;
            return Ok(verified);
        }
        if dry_run {
            return Ok(false);
        }
        let lock = lock_for(job, self.plan)?;
        let written = lock.write(self.plan)?;
        announce(workspace, self.plan);
        let after = self.examine(job, files, &Contents::new(), self.inspect);
        if after.errors.is_empty() && after.objection.is_none() && self.obstacle(&after.coverage).is_none() {
            written.keep()?;
            return self.judge(job, after, sift);
        }
        let undone = written.undo();
        announce(workspace, self.plan);
        undone?;
        let verified = self.judge(job, after, sift)?;
        lock.write(self.plan)?.keep()?;
        announce(workspace, self.plan);
        Ok(verified)
    }

    /// By their paths after the edit. Data is diagnosed only where no code is edited beside it.
    fn files(&self, job: &Job) -> Vec<PathBuf> {
        let session = job.workspace_of(&self.plan.workspace);
        let edited = self.plan.files().filter(|each| each.after.bytes().is_some()).map(|each| &each.path);
        let (mut data, mut files): (Vec<_>, Vec<_>) = edited.partition(|file| CATALOGUE.is_markup(file));
        if files.is_empty() {
            data.retain(|file| session.route(file).is_ok());
            files = data;
        }
        let is_kept = |file: &&PathBuf| self.plan.difference_at(file).is_none() && !CATALOGUE.is_markup(file);
        files.extend(self.bystanders.iter().filter(is_kept));
        let mut seen = HashSet::new();
        files.into_iter().filter(|file| seen.insert(*file)).cloned().collect()
    }

    fn needs_the_disk(&self, job: &Job, files: &[PathBuf]) -> bool {
        let session = job.workspace_of(&self.plan.workspace);
        let is_text = |node: &Node| node.bytes().is_some();
        let reads_an_edit_from_disk = |file: &PathBuf| {
            let Ok(route) = session.route(file) else { return false };
            self.plan.files().any(|each| route.servers[0].config.reads_from_disk(&each.path))
        };
        let is_copied = |node: &Node| is_text(node) || *node == Node::Absent;
        // A compiler's copy can gain and lose files, as a server's view cannot.
        let is_compiled = files.iter().all(|file| session.is_compiled(file));
        let can_show = |node: &Node| if is_compiled { is_copied(node) } else { is_text(node) };
        (self.changes_inputs && !is_compiled)
            || self.plan.files().any(|each| !can_show(&each.before) || !can_show(&each.after))
            || files.iter().any(reads_an_edit_from_disk)
    }

    fn examine(
        &self,
        job: &Job,
        files: Vec<PathBuf>,
        contents: &Contents,
        inspect: Option<&Inspection>,
    ) -> Findings {
        let changed = self.plan.files().map(|each| each.path.clone()).collect();
        let objection = std::sync::Mutex::new(None);
        let mut covered = diagnose_as(job, files, &changed, contents, |server, share| {
            if let Some(refusal) = inspect.map(|inspect| inspect(server, share)).transpose()?.flatten() {
                *lock(&objection) = Some(refusal);
            }
            Ok(())
        });
        covered.coverage.excuse(|file, cause| match cause.code {
            Code::ServerNotFound if changed.contains(file) => None,
            _ => job.stray_reason(file, cause),
        });
        let (shares, coverage) = covered.into_parts();
        let checked = shares.into_iter().flat_map(|share| share.checked);
        let errors = checked.flat_map(|(_, found)| found).collect();
        Findings { errors, coverage, objection: lock(&objection).take() }
    }

    /// Why the trial cannot pass: it was cut short, or the server of an edited file broke down.
    fn obstacle(&self, coverage: &Coverage) -> Option<Stop> {
        for (cause, files) in coverage.failures() {
            let is_edited = files.iter().any(|file| self.plan.difference_at(file).is_some());
            if cause.code == Code::Cancelled {
                return Some(cause.clone().into());
            }
            if cause.code == Code::Timeout || (is_edited && is_breakdown(cause)) {
                return Some(Refusal::Unverifiable(cause.clone()).into());
            }
        }
        None
    }

    /// The disk must hold the old texts. Only files that have errors afterwards are diagnosed with those.
    fn judge(&self, job: &Job, mut after: Findings, sift: Sift) -> Outcome<bool> {
        if let Some(stop) = self.obstacle(&after.coverage) {
            return Err(stop);
        }
        after.errors = sift(after.errors)?;
        if !after.errors.is_empty() {
            let faulty: BTreeSet<_> = after.errors.iter().map(|each| self.origin(&each.at.path)).collect();
            let existing = faulty.into_iter().filter(|file| file.is_file()).map(Path::to_owned).collect();
            let before = self.examine(job, existing, &Contents::new(), None);
            if let Some(stop) = self.obstacle(&before.coverage) {
                return Err(stop);
            }
            let are_new =
                are_new(&self.fingerprints(&sift(before.errors)?), &self.fingerprints(&after.errors));
            let mut added: Vec<_> = after
                .errors
                .into_iter()
                .zip(are_new)
                .filter(|(_, is_new)| *is_new)
                .map(|(each, _)| each)
                .collect();
            if !added.is_empty() {
                Diagnostic::sort(&mut added);
                return Err(Refusal::AddsErrors(added).into());
            }
        }
        if let Some(refusal) = after.objection {
            return Err(refusal.into());
        }
        for (file, fate) in after.coverage.files().filter(|(_, fate)| matches!(fate, Fate::Failed(_))) {
            job.record(file.to_owned(), fate.clone());
        }
        for caveat in after.coverage.caveats() {
            job.note(caveat.clone());
        }
        Ok(after.coverage.failures().is_empty() && after.coverage.caveats().is_empty())
    }

    fn origin<'p>(&'p self, path: &'p Path) -> &'p Path {
        self.plan.origins.get(path).map_or(path, PathBuf::as_path)
    }

    fn fingerprints(&self, errors: &[Diagnostic]) -> Vec<Fingerprint> {
        let of = |each: &Diagnostic| Fingerprint::of(each).across(self.origin(&each.at.path), &self.renamed);
        errors.iter().map(of).collect()
    }
}
