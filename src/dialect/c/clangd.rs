//! clangd.
//!
//! Its index holds the files of the compilation database as they were when it started, and each file
//! as it was last parsed since. It never parses a closed file again by itself, not even when a header
//! that the file includes has changed. So before a search, every file that may hold a result and whose
//! entry may be missing or outdated is parsed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use lsp_types::TextDocumentPositionParams;
use serde::de::IgnoredAny;

use super::database::{self, Database};
use super::includes::{included, includers, is_header, keeps_includes};
use super::{headers, inputs};
use crate::client::answer::{Diagnostic, Location, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::requests::navigate;
use crate::client::wire::{List, question};
use crate::client::{Document, Reach};
use crate::client::{Lease, SyncRules};
use crate::config::launch::LaunchPlan;
use crate::dialect::outside::OutsideInputs;
use crate::dialect::plain::{Dialect, Search, exclude};
use crate::error::{Code, Result};
use crate::fate::{Caveat, Fate, Fates};
use crate::wait::lock;
use crate::workspace::tree::Change;
use crate::workspace::{Workspace, paths};

question!(SymbolInfo, "textDocument/symbolInfo", TextDocumentPositionParams => List<IgnoredAny>);

const GUESSES: &str = "it sees only open files, and may not find their headers";
const FLAG_FILES: [&str; 2] = ["compile_flags.txt", ".clangd"];

pub struct Clangd {
    launch: Arc<LaunchPlan>,
    /// A change to it restarts the server.
    database: Option<Database>,
    index: Mutex<Index>,
    outside: OutsideInputs,
}

#[derive(Default)]
struct Index {
    /// Headers that have changed since `outdated` was last brought up to date.
    changed_headers: HashSet<PathBuf>,
    /// Files that include a header which has changed since they were parsed.
    outdated: HashSet<PathBuf>,
    /// Files that a search has had parsed. Those outside the database are in the index only then.
    parsed: HashSet<PathBuf>,
}

impl Clangd {
    pub fn new(launch: &Arc<LaunchPlan>) -> Clangd {
        Clangd {
            launch: launch.clone(),
            database: Database::find(launch),
            index: Mutex::default(),
            outside: OutsideInputs::default(),
        }
    }

    fn how_to_generate(&self) -> String {
        match database::command_to_generate(&self.launch.root, &self.launch.workspace) {
            Some(command) => format!("`{command}`"),
            None => "`bear -- COMMAND`, where COMMAND builds the project".to_owned(),
        }
    }

    fn lack_of_database(&self, harm: &str) -> String {
        let (name, cure) = (self.launch.name(), self.how_to_generate());
        format!("{name} has no {}, so {harm}. Generate one with {cure}.", database::FILE_NAME)
    }

    /// Whether nothing tells clangd how to compile the project's files.
    fn guesses_flags(&self) -> bool {
        let has_flags = |folder: &Path| FLAG_FILES.iter().any(|name| folder.join(name).exists());
        self.database.is_none() && !self.launch.root.ancestors().any(has_flags)
    }

    /// Whether it guesses, though a build file says how they are compiled.
    fn misses_the_build(&self) -> bool {
        self.guesses_flags()
            && database::command_to_generate(&self.launch.root, &self.launch.workspace).is_some()
    }

    fn cannot_check<T>(&self) -> Fate<T> {
        Fate::Failed(Code::ServerFailed.because(self.lack_of_database("it would report false errors")))
    }

    /// Why the database should list a file that it lacks, if so.
    fn staleness(&self, database: &Database, file: &Path) -> Option<String> {
        let build_file = database.overtaken_by(file, &self.launch.workspace)?;
        Some(format!(
            "{} is older than {}, and lacks a file that it names. Generate it again with {}.",
            database.path.display(),
            build_file.display(),
            self.how_to_generate()
        ))
    }
}

impl SyncRules for Clangd {
    fn file_changed(&self, path: &Path, _: Change) {
        if is_header(path) {
            lock(&self.index).changed_headers.insert(path.to_owned());
        }
        self.outside.note_change(path);
    }

    fn follow_inputs(&self, workspace: &Workspace, since: SystemTime) {
        let configured = || match &self.database {
            Some(database) => database.inputs.clone(),
            None => inputs::in_flags_file(&self.launch.root),
        };
        self.outside.follow(&self.launch, workspace, since, configured, inputs::named_by);
    }

    /// It watches a copy, and the database may lie anywhere.
    fn needs_restart(&self, path: &Path, _: Change, _: bool) -> bool {
        self.database.as_ref().is_some_and(|database| database.path == path)
    }

    fn would_keep_stray(&self, path: &Path, workspace: &Workspace) -> bool {
        let handles = |file: &Path| self.launch.config.handles(file);
        let is_stray = path.starts_with(&self.launch.root)
            && handles(path)
            && !workspace.is_source(path)
            && !self.database.as_ref().is_some_and(|database| database.lists(path))
            && !paths::is_alias(path);
        if !is_stray {
            return false;
        }
        let mut namers = workspace.may_mention(&path.file_name().unwrap_or_default().to_string_lossy());
        namers.retain(|file| handles(file));
        includers(&namers, [&path.to_owned()].into_iter()).is_empty()
    }

    fn announces_readiness(&self) -> bool {
        self.database.is_some()
    }

    fn is_included(&self, path: &Path) -> bool {
        is_header(path)
    }

    /// A source file reaches another only by being included in it.
    fn can_affect(&self, changed: &Path, text: &str) -> bool {
        is_header(changed) || text.contains(&*changed.file_name().unwrap_or_default().to_string_lossy())
    }

    fn is_simple_change(&self, old: &str, new: &str) -> bool {
        keeps_includes(old, new)
    }
}

impl Dialect for Clangd {
    fn arguments(&self, launch: &LaunchPlan) -> Result<Vec<String>> {
        let mut arguments = launch.arguments();
        let Some(database) = &self.database else { return Ok(arguments) };
        let folder = database.copy.clone()?;
        arguments.retain(|word| !word.starts_with(database::FOLDER_FLAG));
        arguments.push(format!("{}{}", database::FOLDER_FLAG, folder.display()));
        Ok(arguments)
    }

    fn prepare_search(&self, lease: &Lease, search: &Search) -> Result<Option<Caveat>> {
        let Some(database) = &self.database else {
            return Ok(Some(Caveat::partial(self.lack_of_database(GUESSES))));
        };
        let is_own = |file: &Path| file.starts_with(&self.launch.root);
        let mut index = lock(&self.index);
        let changed_headers = std::mem::take(&mut index.changed_headers);
        if !changed_headers.is_empty() {
            let mut sources = lease.sources();
            sources.retain(|file| is_own(file));
            // One from outside may be included by way of other headers that are no sources.
            if changed_headers.iter().all(|header| is_own(header)) {
                sources = Vec::from_iter(includers(&sources, changed_headers.iter()));
            }
            index.outdated.extend(sources);
        }
        let is_unparsed =
            |file: &Path| !database.lists(file) && !is_header(file) && !index.parsed.contains(file);
        let due = search
            .matching(lease, |file| is_own(file) && (index.outdated.contains(file) || is_unparsed(file)));
        for file in &due {
            index.outdated.remove(file);
            index.parsed.insert(file.clone());
        }
        drop(index);
        lease.reindex(due);
        Ok(None)
    }

    /// In a macro's body, in a template and in a branch that is turned off, it guesses by the name alone.
    /// It tells of a symbol only where it has parsed one.
    fn definitions(
        &self,
        lease: &Lease,
        document: &Document,
        offsets: &[usize],
    ) -> Result<Vec<Vec<Location>>> {
        let mut found = navigate::definitions(lease, document, offsets)?;
        let places = offsets.iter().map(|offset| lease.at(document, *offset));
        for (definitions, response) in
            found.iter_mut().zip(lease.try_ask_each::<SymbolInfo>(Reach::File, places)?)
        {
            if lease.accept(response)?.read(lease)?.0.is_empty() {
                definitions.clear();
            }
        }
        Ok(found)
    }

    fn doubt(&self) -> Option<Caveat> {
        if self.misses_the_build() { Some(Caveat::partial(self.lack_of_database(GUESSES))) } else { None }
    }

    fn defects(&self, lease: &Lease) -> Result<Vec<String>> {
        let Some(database) = &self.database else { return Ok(vec![self.lack_of_database(GUESSES)]) };
        let mut unlisted = lease.sources();
        unlisted
            .retain(|file| file.starts_with(&self.launch.root) && !is_header(file) && !database.lists(file));
        Ok(Vec::from_iter(unlisted.iter().find_map(|file| self.staleness(database, file))))
    }

    fn left_out(&self, lease: &Lease, files: &[PathBuf]) -> Result<Fates> {
        if self.misses_the_build() {
            return Ok(files.iter().map(|file| (file.clone(), self.cannot_check())).collect());
        }
        let Some(database) = &self.database else { return Ok(Vec::new()) };
        let (headers, others): (Vec<_>, Vec<_>) =
            files.iter().filter(|file| !database.lists(file)).cloned().partition(|file| is_header(file));
        let fate = |file: &PathBuf| match self.staleness(database, file) {
            None => Fate::Excluded(format!("{} does not list it", database::FILE_NAME)),
            Some(cause) => Fate::Failed(Code::ServerFailed.because(cause)),
        };
        let mut fates: Fates = others.iter().map(|file| (file.clone(), fate(file))).collect();
        let (with_code, plain): (Vec<_>, Vec<_>) =
            headers.into_iter().partition(|header| headers::may_define_functions(header));
        fates.extend(exclude(plain.iter(), "A header is checked as part of the files that include it"));
        if !with_code.is_empty() {
            let in_build = included(&lease.sources(), |file| database.lists(file));
            let unused = with_code.iter().filter(|header| !in_build.contains(*header));
            fates.extend(exclude(unused, "No file of the build includes it"));
        }
        Ok(fates)
    }

    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        let mut fates = diagnostics::diagnose(lease, subjects)?;
        for (subject, fate) in subjects.iter().zip(&mut fates) {
            let Fate::Checked(found) = fate else { continue };
            if !found.iter().any(|each| each.severity == Severity::Error) {
                continue;
            }
            // Past a header that is not found, errors say nothing about the code.
            if self.guesses_flags() && found.iter().any(|each| each.code == "pp_file_not_found") {
                *fate = self.cannot_check();
                continue;
            }
            if let Some(doubt) = self.doubt() {
                lease.note(doubt);
            }
            if is_header(&subject.path) {
                let is_built =
                    |file: &Path| self.database.as_ref().is_none_or(|database| database.lists(file));
                headers::judge_through_includer(lease, subject, found, is_built)?;
            }
        }
        Ok(fates)
    }
}
