//! The diagnostics that a branch or the index adds, in whatever file.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::change::comparison::Comparison;
use super::change::reach::affected;
use super::change::revision::{self, Revisions, between, contents_of};
use super::change::states::{self, Scrutiny};
use super::check::{CheckRun, Checked, Files};
use super::upgrades::exposed;
use crate::client::answer::{Diagnostic, Severity};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::{Contents, packages};
use crate::error::Result;
use crate::fate::{Caveat, Fate};
use crate::session::{Job, WorkspaceSession};
use crate::workspace::paths;
use crate::workspace::versions::{Listing, Versions, submodules};

/// Two states of the home workspace, each laid over the disk.
pub struct Span {
    before: Contents,
    after: Contents,
    /// The submodules that differ between them, or from the disk. Both get the disk's.
    unreproduced: Vec<PathBuf>,
    /// The files that depend on a package whose version differs between them, each with one such package.
    exposed: BTreeMap<PathBuf, String>,
}

/// The lists of packages in a listing.
fn package_lists(versions: &Versions, listing: &Listing) -> Result<Contents> {
    let mut lists = listing.clone();
    lists.retain(|path, _| packages::listed_for(path).is_some());
    versions.read(&lists)
}

impl Span {
    /// From the merge base with `reference` to the working tree.
    pub fn since(job: &Job, reference: &str) -> Result<Span> {
        let session = job.workspace_of(&job.session.home.workspace.root);
        let versions = Versions::open(&session.workspace.root)?;
        let base = versions.merge_base(reference)?;
        let listing = versions.unlike_disk(&base, |path| session.workspace.is_source(path))?;
        Ok(Span {
            before: contents_of(&session, &versions, &listing)?,
            after: Contents::new(),
            unreproduced: submodules(&listing),
            exposed: exposed(&session, &between(&package_lists(&versions, &listing)?, &Contents::new())),
        })
    }

    /// From HEAD to the index, which is the repository's own unless one is named.
    pub fn staged(job: &Job, index: Option<PathBuf>) -> Result<Span> {
        let session = job.workspace_of(&job.session.home.workspace.root);
        let mut versions = Versions::open(&session.workspace.root)?;
        versions.index = index;
        let head = versions.head_or_nothing();
        let staged = versions.staged(&head)?;
        let mut listing = versions.unlike_disk(&head, |path| session.workspace.is_source(path))?;
        let before = contents_of(&session, &versions, &listing)?;
        let mut unreproduced = submodules(&listing);
        unreproduced.retain(|path| staged.contains_key(path));
        let old_lists = package_lists(&versions, &listing)?;
        listing.extend(staged);
        let exposed = exposed(&session, &between(&old_lists, &package_lists(&versions, &listing)?));
        Ok(Span { before, after: contents_of(&session, &versions, &listing)?, unreproduced, exposed })
    }

    /// Makes a listing of the disk's source files below `folder` that of the later state.
    pub fn adjust(&self, job: &Job, folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
        let session = &job.session.home;
        let config = session.config()?;
        files.retain(|file| self.after.get(file).is_none_or(Option::is_some));
        for (file, version) in &self.after {
            let is_own = file.starts_with(folder) && config.knows(file) && session.workspace.is_source(file);
            if is_own && version.is_some() && !file.exists() {
                files.push(file.clone());
            }
        }
        Ok(())
    }

    /// Takes out of `files` those whose diagnostics the change cannot alter, and returns them.
    fn spare(
        &self,
        session: &WorkspaceSession,
        revisions: &Revisions,
        files: &mut Vec<PathBuf>,
    ) -> Result<Vec<PathBuf>> {
        if !self.unreproduced.is_empty() {
            return Ok(Vec::new());
        }
        let mut reached: HashSet<_> = revisions.keys().cloned().collect();
        if !revisions.is_empty() {
            reached.extend(affected(session, revisions)?);
            // Imports are read from the disk. Where the later state differs from that, it may have any.
            reached.extend(affected(session, &between(&self.after, &Contents::new()))?);
        }
        let is_spared = |file: &mut PathBuf| {
            // Data and prose refer to each other in ways that nothing here follows.
            let is_out_of_reach =
                revisions.is_empty() || !(reached.contains(file) || CATALOGUE.is_markup(file));
            is_out_of_reach
                && !self.exposed.contains_key(file)
                && file.starts_with(&session.workspace.root)
                && session.route(file).is_ok_and(|route| route.missing.is_none())
        };
        Ok(files.extract_if(.., is_spared).collect())
    }

    /// As `check::run`, with only the diagnostics that the earlier state lacks. Also counts the others
    /// in the files that it checked.
    pub fn check(self, job: &Job, mut files: Files, mildest: Severity) -> Result<(CheckRun, usize)> {
        let session = &job.session.home;
        let revisions = between(&self.before, &self.after);
        let spared = self.spare(session, &revisions, &mut files.found)?;
        let (mut all, named) = files.merged();
        all.retain(|file| self.after.get(file).is_none_or(Option::is_some));
        let scrutiny = Scrutiny { mildest, wanted: named.clone(), named, with_imports: false };
        let mut now = states::diagnose(job, session, all, &self.after, &scrutiny)?;
        for file in spared {
            for launch in &session.route(&file)?.servers {
                now.counts.entry((launch.name().to_owned(), launch.root.clone())).or_default();
            }
            job.record(file, Fate::Excluded("The change cannot affect it".into()));
        }
        now.coverage.excuse(
            |file, cause| {
                if scrutiny.named.contains(file) { None } else { job.stray_reason(file, cause) }
            },
        );
        job.absorb(now.coverage);
        for file in now.found.keys() {
            job.record(file.clone(), Fate::Checked(()));
        }

        now.found.retain(|_, found| !found.is_empty());
        let mut comparison = Comparison::new(self.before, revision::origins(&revisions), Vec::new());
        if !revisions.is_empty() {
            for (file, cause) in comparison.learn(job, session, now.found.keys(), &scrutiny)? {
                now.found.remove(&file);
                job.record(file, Fate::Failed(cause));
            }
        }
        // A warning is no reason to give up on the gate.
        let has_old_error = |file: &Path, found: &[Diagnostic]| {
            let mut ages = found.iter().zip(comparison.are_new(file, found));
            ages.any(|(each, is_new)| each.severity == Severity::Error && (revisions.is_empty() || !is_new))
        };
        let mut doubted = self.exposed.iter();
        if let Some((file, package)) =
            doubted.find(|(file, _)| now.found.get(*file).is_some_and(|found| has_old_error(file, found)))
        {
            job.note(Caveat::partial(format!(
                "Some errors that count as old may be new, as in {}. It depends on the package {package}, \
                 which is not installed as it was before. A baseline tells them apart.",
                paths::relative(file, &session.workspace.root).display()
            )));
        }
        let total: usize = now.found.values().map(Vec::len).sum();
        let diagnostics = if revisions.is_empty() { Vec::new() } else { comparison.added(now.found) };
        let old = total - diagnostics.len();
        if let Some(path) = self.unreproduced.first()
            && old > 0
        {
            job.note(Caveat::partial(format!(
                "Some diagnostics that count as old may be new, since the earlier state of the submodule \
                 {} cannot be checked.",
                paths::relative(path, &session.workspace.root).display()
            )));
        }
        let checked = now.counts.into_iter().map(|((server, root), files)| Checked { server, root, files });
        Ok((CheckRun { diagnostics, checked: checked.collect(), failure: None }, old))
    }
}
