//! gopls.
//!
//! gopls sees one build at a time, and leaves out the files of other platforms. Asked from inside
//! such a file, it answers for a build that holds it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lsp_types::request::GotoDefinition;
use lsp_types::{Position, TextDocumentPositionParams};

use super::embed::is_embedded;
use super::syntax::{Go, is_script};
use crate::client::answer::{Diagnostic, Location, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::requests::{navigate, symbols};
use crate::client::{Document, Lease, Reach, Reply, SyncRules, wire};
use crate::config::launch::LaunchPlan;
use crate::dialect::plain::{Dialect, Search, diagnose_unless, failure_of};
use crate::dialect::syntax::Syntax;
use crate::error::{Code, Result};
use crate::fate::{Caveat, Fate, Fates};
use crate::rpc::ResponseError;
use crate::wait::lock;
use crate::workspace::search;
use crate::workspace::tree::Change;
use crate::workspace::words::is_mentioned;

/// A file whose name ends in `_` and one of these is built only for that system or processor.
const PLATFORMS: &str = "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd \
    plan9 solaris wasip1 windows zos \
    386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm";
const ADVICE: &str = "If it needs build tags, name them with --tags or in GOFLAGS=-tags=NAME.";

pub struct Gopls {
    launch: Arc<LaunchPlan>,
    /// New files. gopls puts one in a package only when it is asked about that file,
    /// and its searches miss it until then.
    unplaced: Mutex<BTreeSet<PathBuf>>,
}

/// Whether only some builds hold the file.
fn is_conditional(path: &Path, text: &str) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let last_part = stem.strip_suffix("_test").unwrap_or(&stem).rsplit_once('_').map(|(_, last)| last);
    PLATFORMS.split_whitespace().any(|name| Some(name) == last_part)
        || ["//go:build", "// +build", "import \"C\""].iter().any(|line| is_mentioned(text, line))
}

/// The cheapest question that makes gopls look for each file's package. An error tells that it found none.
fn ask_about<'a>(
    lease: &Lease,
    files: impl Iterator<Item = &'a PathBuf>,
) -> Result<Vec<Result<Reply<GotoDefinition>, ResponseError>>> {
    let start = |file: &PathBuf| TextDocumentPositionParams::new(wire::identifier(file), Position::default());
    lease.try_ask_all::<GotoDefinition>(Reach::File, files.map(start).map(navigate::go_to_params))
}

impl Gopls {
    pub fn new(launch: &Arc<LaunchPlan>) -> Gopls {
        Gopls { launch: launch.clone(), unplaced: Mutex::default() }
    }

    fn is_ever_built(&self, file: &Path) -> bool {
        file.starts_with(&self.launch.root)
            && file.strip_prefix(&self.launch.workspace).is_ok_and(|inner| !Go.is_never_built(inner))
    }

    /// The fate of a file for which gopls has no package, even though it is open.
    fn in_no_build<T>(&self, lease: &Lease, file: &Path, text: &str) -> Fate<T> {
        let reason = format!("{} is in no build that {} knows.", file.display(), self.launch.name());
        if self.is_ever_built(file) && !is_conditional(file, text) {
            // Every build should hold it, so the project itself did not load.
            return Fate::Failed(lease.not_loaded(&(reason + &lease.manifest_errors())));
        }
        Fate::Failed(Code::Unsupported.because(format!("{reason} {ADVICE}")))
    }

    fn diagnose_sources(&self, lease: &Lease, subjects: &[Subject]) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        let mut fates = Vec::new();
        for (subject, mut outcome) in subjects.iter().zip(diagnostics::pull(lease, subjects)?) {
            if subject.document.is_none() && outcome.as_ref().is_err_and(|error| lease.has_no_project(error))
            {
                // Opening it makes the server look for a build that holds it.
                outcome = diagnostics::pull(lease, &[Subject::open(lease, &subject.path)?])?.swap_remove(0);
            }
            fates.push(match outcome {
                Ok(found) => Fate::Checked(found),
                Err(error) if lease.has_no_project(&error) => {
                    self.in_no_build(lease, &subject.path, subject.text.as_str())
                }
                Err(error) => Fate::Failed(diagnostics::refused(lease, subject, &error)),
            });
        }
        Ok(fates)
    }
}

impl SyncRules for Gopls {
    /// It matches a package's patterns only as it loads that package.
    fn needs_restart(&self, path: &Path, change: Change, _: bool) -> bool {
        change != Change::Changed && !self.launch.config.handles(path) && is_embedded(path, &self.launch.root)
    }

    fn file_changed(&self, path: &Path, change: Change) {
        match change {
            Change::Created if self.launch.config.handles(path) && self.is_ever_built(path) => {
                lock(&self.unplaced).insert(path.to_owned());
            }
            Change::Deleted => drop(lock(&self.unplaced).remove(path)),
            Change::Created | Change::Changed => {}
        }
    }
}

impl Dialect for Gopls {
    /// The go command's own message names the cure, such as `go get` or `go mod tidy`.
    fn defects(&self, _: &Lease) -> Result<Vec<String>> {
        if !self.launch.root.join("go.mod").is_file() {
            return Ok(Vec::new());
        }
        Ok(Vec::from_iter(failure_of(&self.launch, "go", &["list", "-deps", "-test", "./..."])))
    }

    fn prepare_search(&self, lease: &Lease, _: &Search) -> Result<Option<Caveat>> {
        let unplaced = lock(&self.unplaced).clone();
        ask_about(lease, unplaced.iter())?;
        lock(&self.unplaced).retain(|file| !unplaced.contains(file));
        Ok(None)
    }

    fn definitions(
        &self,
        lease: &Lease,
        document: &Document,
        offsets: &[usize],
    ) -> Result<Vec<Vec<Location>>> {
        let found = navigate::definitions(lease, document, offsets)?;
        let file = document.path.to_path_buf();
        if found.iter().all(Vec::is_empty)
            && is_conditional(&file, document.text.as_str())
            && ask_about(lease, [&file].into_iter())?
                .swap_remove(0)
                .is_err_and(|error| lease.has_no_project(&error))
        {
            lease.note(Caveat::partial(format!(
                "{} is in no build that gopls knows. {ADVICE}",
                file.display()
            )));
        }
        Ok(found)
    }

    fn left_out(&self, lease: &Lease, files: &[PathBuf]) -> Result<Fates> {
        let excluded = |file: &PathBuf, reason: &str| (file.clone(), Fate::Excluded(reason.to_owned()));
        let (built, never_built): (Vec<_>, Vec<_>) =
            files.iter().cloned().partition(|file| self.is_ever_built(file));
        let mut fates: Fates =
            never_built.iter().map(|file| excluded(file, "The go command passes it over")).collect();
        let conditional = search::scan(&built, |path, text| {
            let is_script = is_script(text.as_str());
            if is_conditional(path, text.as_str()) { Some((path.to_owned(), is_script)) } else { None }
        });
        let responses = ask_about(lease, conditional.iter().map(|(file, _)| file))?;
        for ((file, is_script), response) in conditional.iter().zip(responses) {
            if *is_script || response.is_err_and(|error| lease.has_no_project(&error)) {
                fates.push(excluded(file, "It is for another platform, or needs build tags"));
            }
        }
        Ok(fates)
    }

    fn may_stay_closed(&self, _: &Lease, files: &[PathBuf]) -> Result<Vec<bool>> {
        Ok(vec![true; files.len()])
    }

    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        let mut manifests = Vec::new();
        for subject in subjects {
            manifests.push(if self.launch.is_manifest(&subject.path) {
                // Its problems are pushed as the project loads, which a search waits for.
                symbols::search(lease, "lspipe")?;
                Some(Fate::Checked(diagnostics::pushed(lease, &subject.path, Duration::ZERO)?))
            } else {
                None
            });
        }
        diagnose_unless(subjects, manifests, |sources| self.diagnose_sources(lease, sources))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_end_of_a_file_s_name_picks_a_platform() {
        let is_picked = |name: &str| is_conditional(Path::new(name), "");
        assert_eq!(["a_js.go", "a_linux_arm.go", "a_linux_test.go"].map(is_picked), [true; 3]);
        assert_eq!(["js_parser.go", "linux.go", "linux_test.go", "a_js_b.go"].map(is_picked), [false; 4]);
    }
}
