//! `cargo check`, run by rust-analyzer. Its own analysis misses most compiler errors.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::client::answer::{Diagnostic, Severity};
use crate::client::lease::{Lease, Reach};
use crate::client::siblings::names_of;
use crate::client::state::State;
use crate::config::catalogue::Ready;
use crate::config::marker::nearest;
use crate::error::Result;
use crate::fate::Caveat;
use crate::printing::fold;
use crate::wait::{Access, Poll, lock};
use crate::workspace::paths::to_uri;
use crate::workspace::text::Text;
use crate::workspace::words::{is_mentioned, is_word_char};

/// A run that we asked for, known by how many runs and reloads had begun before it.
#[derive(Clone, Copy)]
struct Run {
    follows: u64,
    reloads: u64,
}

impl Run {
    /// A reload, as after a file is created or deleted, throws a run and its results away.
    fn survives(self, state: &State) -> bool {
        state.reloads == self.reloads
    }
}

#[derive(Default)]
pub struct Check {
    latest: Option<Run>,
    /// A file for which that run had diagnostics that the server could not pass on.
    dropped: Option<String>,
    /// Files have changed since.
    outdated: bool,
    /// Files known to be part of a crate, while no file but themselves has changed.
    linked: HashSet<PathBuf>,
}

impl Check {
    pub fn note_change(&mut self, path: &Path) {
        self.outdated = true;
        self.linked.retain(|linked| linked == path);
    }
}

impl Lease<'_> {
    /// Every diagnostic in the project. A run that is still going, or still holds, is not repeated.
    pub fn diagnose_project(&self) -> Result<Vec<Diagnostic>> {
        self.run_check(|| Ok(()))?;
        let files: Vec<_> = self.state(|state| state.pushes.keys().cloned().collect());
        let mut found = Vec::new();
        for path in files {
            found.extend(self.pushed(&path)?);
        }
        // A build script that fails keeps the compiler from running at all.
        if let Some(cause) = self
            .server
            .failure_in_status()
            .filter(|_| found.iter().all(|each| each.severity != Severity::Error))
        {
            return Err(self.not_loaded(&format!(
                "{cause}\nRun `cargo check` to see why, and lsp_restart once it is fixed."
            )));
        }
        // Each target that builds a file reports on it, and may spell the paths of types its own way.
        let mut seen = HashSet::new();
        found.retain(|each| {
            let unqualified = each
                .message
                .split_inclusive("::")
                .map(|part| part.strip_suffix("::").map_or(part, |path| path.trim_end_matches(is_word_char)))
                .collect::<String>();
            seen.insert((
                each.at.path.clone(),
                each.at.line,
                each.at.character,
                each.code_text(),
                unqualified,
            ))
        });
        Ok(found)
    }

    /// `meanwhile` runs beside the compiler.
    fn run_check<R>(&self, meanwhile: impl Fn() -> Result<R>) -> Result<R> {
        let _turn =
            self.server.diagnosing.take(Access::Exclusive, self.deadline, "an earlier cargo check")?;
        loop {
            let run = self.start_check()?;
            let result = meanwhile()?;
            self.wait("run cargo check", |state| {
                let has_ended = state.checks_begun > run.follows && !state.is_checking();
                (has_ended || state.failure.is_some() || !run.survives(state)).then_some(())
            })?;
            self.round_trip()?;
            if let Some((cause, _)) = self.state(|state| state.failure.clone()) {
                lock(&self.server.documents).check.latest = None;
                return Err(self.not_loaded(&cause));
            }
            if self.state(|state| run.survives(state)) {
                return Ok(result);
            }
        }
    }

    /// The latest run if it still holds, or else a new one.
    fn start_check(&self) -> Result<Run> {
        let (latest, outdated) = {
            let documents = lock(&self.server.documents);
            (documents.check.latest, documents.check.outdated)
        };
        let holds =
            |run: &Run| !outdated && self.state(|state| run.survives(state) && state.failure.is_none());
        if let Some(run) = latest.filter(holds) {
            return Ok(run);
        }
        self.round_trip()?;
        // An abandoned run that began only now would pass for ours.
        let run = self.wait("start cargo check", |state| {
            let has_begun = |earlier: Run| state.checks_begun > earlier.follows || !earlier.survives(state);
            let may_start =
                matches!(state.readiness(&Ready::Quiescent), Poll::Done(())) && latest.is_none_or(has_begun);
            (may_start || state.failure.is_some())
                .then_some(Run { follows: state.checks_begun, reloads: state.reloads })
        })?;
        self.state(|state| state.failure = None);
        self.server.connection.notify("rust-analyzer/runFlycheck", json!({ "textDocument": null }));
        let mut documents = lock(&self.server.documents);
        (documents.check.latest, documents.check.outdated, documents.check.dropped) =
            (Some(run), false, None);
        Ok(run)
    }

    /// The reply shows that all before it has been handled, and all pushes before it sent.
    fn round_trip(&self) -> Result<()> {
        self.try_ask_all(Reach::Project, "rust-analyzer/barrier", &[json!({})]).map(drop)
    }

    pub(super) fn diagnose_by_check(&self, files: &[PathBuf]) -> Result<Vec<Diagnostic>> {
        files.iter().try_for_each(|path| Text::read(path).map(drop))?;
        let linked = self.in_some_crate(files)?;
        let (mut found, elsewhere): (Vec<_>, Vec<_>) = {
            let wanted: HashSet<_> = files.iter().map(PathBuf::as_path).collect();
            self.diagnose_project()?.into_iter().partition(|each| wanted.contains(&*each.at.path))
        };
        for (path, _) in files.iter().zip(linked).filter(|(_, linked)| !linked) {
            self.note(Caveat::partial(format!(
                "{} is part of no crate, so cargo does not check it. Add a `mod` line for it, or turn on its feature in the setting `cargo.features`.",
                path.display()
            )));
            found.extend(self.pull_one(path)?);
        }
        self.note_homeless(&elsewhere);
        self.note_unbuilt(files, found.iter().chain(&elsewhere));
        Ok(found)
    }

    /// Errors in generated or included files have no source file to be reported under.
    fn note_homeless(&self, elsewhere: &[Diagnostic]) {
        let said =
            self.server.connection.process.take_said("cargo diagnostic not found in VFS: file not found: ");
        let mut documents = lock(&self.server.documents);
        documents.check.dropped = said.or(documents.check.dropped.take());
        if let Some(file) = &documents.check.dropped {
            self.note(Caveat::partial(format!(
                "cargo has diagnostics for {file}, which only `cargo check` itself can show."
            )));
        }
        drop(documents);
        let is_own =
            |path: &Path| self.server.launch.config.handles(path) && self.server.workspace.is_source(path);
        if let Some(error) =
            elsewhere.iter().find(|each| each.severity == Severity::Error && !is_own(&each.at.path))
        {
            self.note(Caveat::partial(format!(
                "cargo also fails at {}:{}: {}",
                error.at.path.display(),
                error.at.line,
                fold(&error.message)
            )));
        }
    }

    /// Cargo does not check a package whose dependency has errors.
    fn note_unbuilt<'a>(&self, files: &[PathBuf], all: impl Iterator<Item = &'a Diagnostic>) {
        let package_of = |path: &Path| {
            nearest(&self.server.spec.roots, path, &self.server.workspace.root).map(Path::to_owned)
        };
        let failing: HashSet<_> =
            all.filter(|each| each.severity == Severity::Error).map(|each| &*each.at.path).collect();
        let broken: HashSet<_> = failing.into_iter().filter_map(package_of).collect();
        let Some(first) = broken.iter().min() else { return };
        let wanted: HashSet<_> = files
            .iter()
            .filter_map(|path| package_of(path))
            .filter(|package| !broken.contains(package))
            .collect();
        if !wanted.is_empty() && self.may_depend_on(&broken).iter().any(|package| wanted.contains(package)) {
            let reason = format!(
                "cargo does not check packages that depend on {}, which has errors. Fix those first.",
                first.display()
            );
            self.note(Caveat { behind_errors: true, ..Caveat::partial(reason) });
        }
    }

    /// These packages, and those whose manifests name one of them, directly or through others.
    fn may_depend_on(&self, packages: &HashSet<PathBuf>) -> HashSet<PathBuf> {
        let manifests = self.server.manifests();
        // A dependency that the workspace has renamed goes by a name that we do not know.
        let renames = manifests
            .iter()
            .any(|(_, text)| text.as_str().contains("[workspace") && text.as_str().contains("package = "));
        let mut reached = packages.clone();
        loop {
            let names: Vec<_> = manifests
                .iter()
                .filter(|(folder, _)| reached.contains(folder))
                .flat_map(|(folder, text)| names_of(folder, text).pop())
                .collect();
            let uses = |text: &Text| renames || names.iter().any(|name| is_mentioned(text.as_str(), name));
            let count = reached.len();
            reached.extend(manifests.iter().filter(|(_, text)| uses(text)).map(|(folder, _)| folder.clone()));
            if reached.len() == count {
                return reached;
            }
        }
    }

    /// Asked while the compiler runs, since both take time.
    pub(in crate::client) fn in_some_crate(&self, files: &[PathBuf]) -> Result<Vec<bool>> {
        self.run_check(|| {
            let is_linked = |path: &PathBuf| lock(&self.server.documents).check.linked.contains(path);
            let unknown: Vec<_> = files.iter().filter(|path| !is_linked(path)).collect();
            let questions: Vec<_> =
                unknown.iter().map(|path| json!({ "textDocument": { "uri": to_uri(path) } })).collect();
            let outcomes = self.try_ask_all(Reach::Project, "experimental/openCargoToml", &questions)?;
            let linked = unknown
                .into_iter()
                .zip(outcomes)
                .filter(|(_, outcome)| outcome.as_ref().is_ok_and(|manifest| manifest.json() != "null"));
            lock(&self.server.documents).check.linked.extend(linked.map(|(path, _)| path.clone()));
            Ok(files.iter().map(is_linked).collect())
        })
    }
}
