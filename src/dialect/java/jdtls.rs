//! jdtls.
//!
//! Without a build file it makes up a project when a file is first opened, and guesses at its source
//! roots. So it is told the roots that the `package` lines imply, and made to load them as it starts.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use lsp_types::ExecuteCommandParams;
use lsp_types::request::{ExecuteCommand, Request as _};
use serde::de::IgnoredAny;
use serde_json::json;

use super::syntax::package_of;
use crate::client::answer::{Diagnostic, Severity};
use crate::client::requests::diagnostics::{self, Subject};
use crate::client::wire::question;
use crate::client::{Additions, Lease, Reach, SyncRules, await_ready};
use crate::config::launch::LaunchPlan;
use crate::config::options::section;
use crate::dialect::plain::Dialect;
use crate::dialect::syntax::Source;
use crate::error::{Code, Result};
use crate::fate::Fate;
use crate::wait::lock;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;
use crate::workspace::{Workspace, paths, search};

question!(Refresh, ExecuteCommand::METHOD, ExecuteCommandParams => IgnoredAny);

pub struct Jdtls {
    launch: Arc<LaunchPlan>,
    /// Those that it was told of, if it was told of any.
    source_roots: OnceLock<BTreeSet<PathBuf>>,
    data_lock: OnceLock<File>,
    /// The sources that it may not have read since they changed.
    changed: Mutex<BTreeSet<PathBuf>>,
}

/// The folder is the caller's for as long as it keeps the file open.
fn free_data_folder(cache: &Path) -> io::Result<(PathBuf, File)> {
    let mut number = 1;
    loop {
        let file = File::create(cache.join(format!("data-{number}.lock")))?;
        match file.try_lock() {
            Ok(()) => return Ok((cache.join(format!("data-{number}")), file)),
            Err(TryLockError::WouldBlock) => number += 1,
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
    }
}

/// The folder from which the file's package leads to it. `None` if the two disagree, which jdtls reports.
fn source_root(file: &Path, text: Text) -> Option<PathBuf> {
    let source = Source::new(file.into(), Arc::new(text));
    let package: PathBuf = package_of(&source).map_or("", |name| name.as_str()).split('.').collect();
    let folder = file.parent()?;
    if folder.ends_with(&package) {
        folder.ancestors().nth(package.iter().count()).map(Path::to_owned)
    } else {
        None
    }
}

/// Has it read a file's present text and push its diagnostics, before it answers.
/// The pushes that it sends by itself carry no version, come late, and may never come.
fn refresh(lease: &Lease, file: &Path) -> Result<Fate<Vec<Diagnostic>>> {
    // With no scope it changes no setting.
    let (scope, syntax_only, waits_for_changes) = ("", false, true);
    let params = ExecuteCommandParams {
        command: "java.project.refreshDiagnostics".into(),
        arguments: vec![
            paths::to_uri(file).into(),
            scope.into(),
            syntax_only.into(),
            waits_for_changes.into(),
        ],
        ..Default::default()
    };
    Ok(match lease.try_ask_all::<Refresh>(Reach::Project, [params])?.swap_remove(0) {
        Ok(_) => diagnostics::pushed(lease, file, Duration::ZERO).into(),
        Err(error) => Fate::Failed(lease.refused(ExecuteCommand::METHOD, &error)),
    })
}

impl Jdtls {
    pub fn new(launch: &Arc<LaunchPlan>) -> Jdtls {
        Jdtls {
            launch: launch.clone(),
            source_roots: OnceLock::new(),
            data_lock: OnceLock::new(),
            changed: Mutex::default(),
        }
    }

    fn is_source(&self, file: &Path) -> bool {
        file.starts_with(&self.launch.root) && self.launch.config.handles(file)
    }

    fn has_build_file(&self, file: &Path) -> bool {
        crate::config::marker::nearest(&self.launch.config.roots, file, &self.launch.root).is_some()
    }
}

impl SyncRules for Jdtls {
    fn file_changed(&self, path: &Path, _: Change) {
        if self.is_source(path) {
            lock(&self.changed).insert(path.to_owned());
        }
    }

    fn needs_restart(&self, path: &Path, _: Change, _: bool) -> bool {
        let Some(known) = self.source_roots.get() else { return false };
        if !self.is_source(path) || self.has_build_file(path) {
            return false;
        }
        let root = Text::read(path).ok().and_then(|text| source_root(path, text));
        root.is_some_and(|root| root.starts_with(&self.launch.root) && !known.contains(&root))
    }

    fn additions(&self, workspace: &Workspace) -> Additions {
        let root = &self.launch.root;
        let is_configured = section(&self.launch.served_settings(), "java.project.sourcePaths").is_some();
        if is_configured || self.has_build_file(root) {
            return Additions::default();
        }
        let files = workspace.sources(|file| self.is_source(file) && !self.has_build_file(file));
        let roots = self.source_roots.get_or_init(|| search::scan(&files, source_root).into_iter().collect());
        let relative: Vec<_> =
            roots.iter().filter_map(|folder| folder.strip_prefix(root).ok()?.to_str()).collect();
        let settings = json!({ "java": { "project": { "sourcePaths": relative } } });
        let triggers = Vec::from_iter(files.first().map(|file| paths::to_uri(file)));
        Additions { init_options: json!({ "settings": settings, "triggerFiles": triggers }), settings }
    }
}

impl Dialect for Jdtls {
    /// Two servers would overwrite each other's index in one data folder, so each takes the first free one.
    fn arguments(&self, launch: &LaunchPlan) -> Result<Vec<String>> {
        let (mut arguments, cache) = (launch.arguments(), launch.cache_folder());
        let Some(data) = arguments.iter_mut().find(|word| Path::new(word) == cache) else {
            return Ok(arguments);
        };
        let (folder, file) = free_data_folder(&cache).map_err(|cause| {
            Code::ServerFailed.because(format!("Cannot lock a folder in {}: {cause}", cache.display()))
        })?;
        *data = folder.display().to_string();
        self.data_lock.get_or_init(|| file);
        Ok(arguments)
    }

    fn diagnose(
        &self,
        lease: &Lease,
        subjects: &[Subject],
        _: Severity,
    ) -> Result<Vec<Fate<Vec<Diagnostic>>>> {
        // A change that cuts in makes it forget to read the ones before,
        // and it then goes by old declarations.
        let changed = lock(&self.changed).clone();
        for file in changed {
            if lease.text_of(&file).is_some() {
                refresh(lease, &file)?;
            }
            lock(&self.changed).remove(&file);
        }
        subjects.iter().map(|subject| refresh(lease, &subject.path)).collect()
    }

    fn defects(&self, lease: &Lease) -> Result<Vec<String>> {
        await_ready(lease, Reach::Project)?;
        let errors = lease.manifest_errors();
        if errors.is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![format!(
            "The build file has errors. Mend them, or build once to fetch what it needs:{errors}"
        )])
    }
}
