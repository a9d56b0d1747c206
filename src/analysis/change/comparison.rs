//! Telling the diagnostics that a change brought from those that the earlier state had.
//!
//! What must hold: a diagnostic is old only if the earlier state was seen to have it. That state is
//! diagnosed only for the files that have findings now, and where that fails, the answer says so.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::revision::Origins;
use super::states::{self, Scrutiny};
use crate::client::answer::Diagnostic;
use crate::dialect::{Contents, import_name};
use crate::error::{Code, Error, Result};
use crate::fate::{Caveat, Fate};
use crate::session::diagnostic_diff::{Fingerprint, are_new};
use crate::session::{Job, WorkspaceSession};
use crate::workspace::words::is_mentioned;

pub struct Comparison {
    /// Laid over the disk.
    earlier: Contents,
    origins: Origins,
    /// Names that the change exchanges. An old error may quote one before and the other after.
    pub renamed: Vec<(String, String)>,
    /// Each file's earlier diagnostics, by its present path.
    pub known: HashMap<PathBuf, Vec<Fingerprint>>,
}

impl Comparison {
    pub fn new(earlier: Contents, origins: Origins, mut renamed: Vec<(String, String)>) -> Comparison {
        renamed.extend(origins.iter().map(|(new, old)| (import_name(old), import_name(new))));
        renamed.retain(|(old, new)| old != new);
        Comparison { earlier, origins, renamed, known: HashMap::new() }
    }

    /// For an earlier state in which these files are as on disk.
    pub fn without(&self, files: &HashSet<PathBuf>) -> Comparison {
        let mut earlier = self.earlier.clone();
        earlier.retain(|file, _| !files.contains(file));
        Comparison {
            earlier,
            origins: self.origins.clone(),
            renamed: self.renamed.clone(),
            known: HashMap::new(),
        }
    }

    pub fn origin<'a>(&'a self, file: &'a Path) -> &'a Path {
        self.origins.get(file).map_or(file, PathBuf::as_path)
    }

    fn renamed(&self) -> Vec<(&str, &str)> {
        self.renamed.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect()
    }

    /// Diagnoses the earlier state of those `files` that are not `known`. Returns those for which time
    /// ran out. Other failures are noted, and all of such a file's diagnostics count as new.
    pub fn learn<'a>(
        &mut self,
        job: &Job,
        session: &WorkspaceSession,
        files: impl Iterator<Item = &'a PathBuf>,
        scrutiny: &Scrutiny,
    ) -> Result<Vec<(PathBuf, Error)>> {
        let mut by_origin = HashMap::new();
        let mut scrutiny = scrutiny.clone();
        for file in files {
            if self.known.contains_key(file) {
                continue;
            }
            self.known.insert(file.clone(), Vec::new());
            let origin = self.origin(file).to_owned();
            if scrutiny.wanted.contains(file) {
                scrutiny.wanted.insert(origin.clone());
            }
            if self.earlier.get(&origin).map_or_else(|| origin.is_file(), Option::is_some) {
                by_origin.insert(origin, file.clone());
            }
        }
        scrutiny.named.clear();
        let mut origins: Vec<_> = by_origin.keys().cloned().collect();
        origins.sort_unstable();
        let before = states::diagnose(job, session, origins, &self.earlier, &scrutiny)?;
        for (origin, found) in &before.found {
            if let Some(file) = by_origin.get(origin) {
                self.known.insert(file.clone(), found.iter().map(Fingerprint::of).collect());
            }
        }
        let mut unfinished = Vec::new();
        for (origin, fate) in before.coverage.files() {
            let (Some(file), Fate::Failed(cause)) = (by_origin.get(origin), fate) else { continue };
            match cause.code {
                Code::Timeout | Code::Cancelled => unfinished.push((file.clone(), cause.clone())),
                // That server has said nothing about the present state either.
                Code::ServerNotFound => {}
                _ => job.note(doubt(&cause.message)),
            }
        }
        for caveat in before.coverage.caveats().iter().filter(|caveat| !caveat.behind_errors) {
            job.note(caveat.clone());
        }
        Ok(unfinished)
    }

    /// For each of a file's diagnostics, whether the earlier state lacked it.
    pub fn are_new(&self, file: &Path, found: &[Diagnostic]) -> Vec<bool> {
        let known = self.known.get(file).map_or(&[][..], Vec::as_slice);
        self.are_beyond(known, &found.iter().map(Fingerprint::of).collect::<Vec<_>>())
    }

    /// For each of `now`, whether `before` lacks it. Both are of one file, which may have moved.
    pub fn are_beyond(&self, before: &[Fingerprint], now: &[Fingerprint]) -> Vec<bool> {
        // An error that quoted only the new name does not stand for one that quotes the old.
        let mut renamed = self.renamed();
        renamed.retain(|(old, _)| {
            before.iter().any(|each| is_mentioned(&each.message, old) || is_mentioned(&each.text, old))
        });
        let alike = |all: &[Fingerprint]| -> Vec<_> {
            all.iter().map(|each| each.clone().across(Path::new(""), &renamed)).collect()
        };
        are_new(&alike(before), &alike(now))
    }

    /// For diagnostics that the earlier state of a file had, and that are not to count as old.
    pub fn disown(&mut self, file: &Path, own: &[Fingerprint]) {
        let Some(mut known) = self.known.remove(file) else { return };
        let mut are_others = self.are_beyond(own, &known).into_iter();
        known.retain(|_| are_others.next() == Some(true));
        self.known.insert(file.to_owned(), known);
    }

    /// Those of `found` that the earlier state lacked.
    pub fn added(&self, found: impl IntoIterator<Item = (PathBuf, Vec<Diagnostic>)>) -> Vec<Diagnostic> {
        let mut added = Vec::new();
        for (file, found) in found {
            let ages = self.are_new(&file, &found);
            added.extend(found.into_iter().zip(ages).filter(|(_, is_new)| *is_new).map(|(each, _)| each));
        }
        Diagnostic::sort(&mut added);
        added
    }
}

fn doubt(cause: &str) -> Caveat {
    Caveat::partial(format!("Some that are called new may be old, since the earlier state failed: {cause}"))
}
