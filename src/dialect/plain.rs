//! The trait behind which each family of servers differs. Its defaults are plain LSP.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::client::answer::{Diagnostic, Location, Severity, Symbol};
use crate::client::requests::commands::{self, Command};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::requests::{navigate, rename, symbols};
use crate::client::{Document, Lease, SyncRules};
use crate::config::launch::LaunchPlan;
use crate::config::notebook::{Notebook, is_notebook};
use crate::edit::Edit;
use crate::error::Result;
use crate::fate::{Caveat, Fate, Fates};
use crate::printing::shorten;
use crate::workspace::search;
use crate::workspace::text::Text;
use crate::workspace::words::is_mentioned;

/// One value for each running server. It owns what it has learnt of the server's projects.
pub trait Dialect: SyncRules {
    /// The arguments with which the server starts.
    fn arguments(&self, launch: &LaunchPlan) -> Result<Vec<String>> {
        Ok(launch.arguments())
    }

    /// Makes the server's next search reach every file that the search matches, or says why it cannot.
    fn prepare_search(&self, _lease: &Lease, _search: &Search) -> Result<Option<Caveat>> {
        Ok(None)
    }

    /// What is amiss in the project's set-up and makes answers wrong, each with its cure. It may be slow.
    fn defects(&self, _lease: &Lease) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Why even an answer about one file may be wrong.
    fn doubt(&self) -> Option<Caveat> {
        None
    }

    /// The fates of those `files` that the project's own checker would not check.
    fn left_out(&self, _lease: &Lease, _files: &[PathBuf]) -> Result<Fates> {
        Ok(Vec::new())
    }

    /// For each of a batch of files, whether the server diagnoses it rightly without its being open.
    fn may_stay_closed(&self, _lease: &Lease, files: &[PathBuf]) -> Result<Vec<bool>> {
        Ok(vec![false; files.len()])
    }

    /// A fate for each subject, in order. Diagnostics milder than `mildest` may be left out.
    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _mildest: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        diagnostics::diagnose(lease, subjects)
    }

    /// Runs the command of a code action, and returns the edit that it asks for.
    fn edit_of_command(&self, lease: &Lease, command: &Command) -> Result<Edit> {
        commands::edit_of_command(lease, command)
    }

    /// The edit that renames the symbol at `offset` itself, wherever it is declared.
    fn rename(
        &self,
        lease: &Lease,
        document: &Document,
        offset: usize,
        _old: &str,
        new: &str,
    ) -> Result<Edit> {
        rename::rename(lease, document, offset, new)
    }

    fn references(
        &self,
        lease: &Lease,
        document: &Document,
        offset: usize,
        include_declaration: bool,
    ) -> Result<Vec<Location>> {
        navigate::references(lease, document, offset, include_declaration)
    }

    fn outline(&self, lease: &Lease, document: &Document) -> Result<Vec<Symbol>> {
        symbols::outline(lease, document)
    }

    /// The outline of a file that is not open, with its text, if the server can give that.
    fn outline_closed(&self, _lease: &Lease, _file: &Path) -> Option<(Arc<Text>, Vec<Symbol>)> {
        None
    }

    /// The definitions at each offset. A guess is none.
    fn definitions(
        &self,
        lease: &Lease,
        document: &Document,
        offsets: &[usize],
    ) -> Result<Vec<Vec<Location>>> {
        navigate::definitions(lease, document, offsets)
    }
}

/// A server that needs no code of its own.
pub struct Plain;

impl SyncRules for Plain {}
impl Dialect for Plain {}

/// What a question about the whole project looks for.
#[derive(Clone, Eq, Hash, PartialEq)]
pub enum Search {
    Name(String),
    /// Part of a name, in lower case.
    Part(String),
}

impl Search {
    /// The server's sources that pass `keep` and could hold a result.
    pub fn matching(&self, lease: &Lease, keep: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let workspace = &lease.server.workspace;
        let keep = |file: &Path| lease.server.launch.config.handles(file) && keep(file);
        let files = match self {
            // A notebook may spell any other letter as an escape.
            Search::Name(name) if name.is_ascii() => {
                workspace.may_mention(name).into_iter().filter(|file| keep(file)).collect()
            }
            _ => workspace.sources(keep),
        };
        search::scan(&files, |path, text| {
            let text = if is_notebook(path) { Notebook::read(text.as_str()).code } else { Arc::new(text) };
            let matches = match self {
                Search::Name(name) => is_mentioned(text.as_str(), name),
                Search::Part(part) => text.as_str().to_lowercase().contains(part),
            };
            matches.then(|| path.to_owned())
        })
    }
}

/// Runs a toolchain's command that reads the project. If that fails, it gives the command's complaint.
pub fn failure_of(launch: &LaunchPlan, program: &str, arguments: &[&str]) -> Option<String> {
    match launch.command(program).args(arguments).output() {
        Ok(done) if done.status.success() => None,
        Ok(done) => {
            let complaint = String::from_utf8_lossy(&done.stderr);
            Some(format!("{program} cannot read the project: {}", shorten(complaint.trim(), 1000)))
        }
        Err(cause) => Some(format!("Cannot run {program}, which the server needs: {cause}")),
    }
}

/// Excludes each of `files` with one reason.
pub fn exclude<'a>(files: impl Iterator<Item = &'a PathBuf>, reason: &str) -> Fates {
    files.map(|file| (file.clone(), Fate::Excluded(reason.to_owned()))).collect()
}

/// Gives some subjects their fates outright, and leaves the others to `diagnose`.
pub fn diagnose_unless(
    subjects: &[Subject],
    settled: Vec<Option<Fate<Vec<Diagnostic>>>>,
    diagnose: impl FnOnce(&[Subject]) -> Result<Vec<Fate<Vec<Diagnostic>>>>,
) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
    let open = subjects.iter().zip(&settled).filter(|(_, fate)| fate.is_none());
    let mut diagnosed = diagnose(&open.map(|(subject, _)| subject.clone()).collect::<Vec<_>>())?.into_iter();
    Ok(settled.into_iter().filter_map(|fate| fate.or_else(|| diagnosed.next())).collect())
}
