//! The diagnostics that a branch or the index adds, in whatever file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::change::comparison::Comparison;
use super::change::revision::{self, between, contents_of};
use super::change::states::{self, Scrutiny};
use super::check::{CheckRun, Checked, Files};
use crate::client::answer::Severity;
use crate::dialect::Contents;
use crate::error::Result;
use crate::fate::{Caveat, Fate};
use crate::session::Job;
use crate::workspace::paths;
use crate::workspace::versions::Versions;

/// Two states of the home workspace, each laid over the disk.
pub struct Span {
    before: Contents,
    after: Contents,
    /// The symlinks and submodules that differ between them, or from the disk. Both get the disk's.
    unreproduced: Vec<PathBuf>,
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
            unreproduced: versions.other_differences(&listing)?,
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
        let mut unreproduced = versions.other_differences(&listing)?;
        unreproduced.retain(|path| staged.contains_key(path));
        listing.extend(staged);
        Ok(Span { before, after: contents_of(&session, &versions, &listing)?, unreproduced })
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

    /// As `check::run`, with only the diagnostics that the earlier state lacks. Also counts the others.
    pub fn check(self, job: &Job, files: Files, mildest: Severity) -> Result<(CheckRun, usize)> {
        let session = &job.session.home;
        let (mut all, named) = files.merged();
        all.retain(|file| self.after.get(file).is_none_or(Option::is_some));
        let scrutiny = Scrutiny { mildest, wanted: named.clone(), named, with_imports: false };
        let mut now = states::diagnose(job, session, all, &self.after, &scrutiny)?;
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
        let total: usize = now.found.values().map(Vec::len).sum();
        let revisions = between(&self.before, &self.after);
        let mut diagnostics = Vec::new();
        if !revisions.is_empty() {
            let mut comparison = Comparison::new(self.before, revision::origins(&revisions), Vec::new());
            let mut unfinished = HashSet::new();
            for (file, cause) in comparison.learn(job, session, now.found.keys(), &scrutiny)? {
                job.record(file.clone(), Fate::Failed(cause));
                unfinished.insert(file);
            }
            diagnostics =
                comparison.added(now.found.into_iter().filter(|(file, _)| !unfinished.contains(file)));
        }
        let old = total - diagnostics.len();
        if let Some(path) = self.unreproduced.first()
            && old > 0
        {
            job.note(Caveat::partial(format!(
                "Some diagnostics that count as old may be new, since the earlier state of the symlink or \
                 submodule {} cannot be checked.",
                paths::relative(path, &session.workspace.root).display()
            )));
        }
        let checked = now.counts.into_iter().map(|((server, root), files)| Checked { server, root, files });
        Ok((CheckRun { diagnostics, checked: checked.collect(), failure: None }, old))
    }
}
