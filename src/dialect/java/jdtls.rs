//! jdtls.
//!
//! Without a build file it makes up a project when a file is first opened, and guesses at its source
//! roots. So it is told the roots that the `package` lines imply, and made to load them as it starts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::json;

use super::syntax::package_of;
use crate::client::{Additions, Lease, Reach, SyncRules, await_ready};
use crate::config::launch::LaunchPlan;
use crate::config::options::section;
use crate::dialect::plain::Dialect;
use crate::dialect::syntax::Source;
use crate::error::Result;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;
use crate::workspace::{Workspace, paths, search};

pub struct Jdtls {
    launch: Arc<LaunchPlan>,
    /// Those that it was told of, if it was told of any.
    source_roots: OnceLock<BTreeSet<PathBuf>>,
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

impl Jdtls {
    pub fn new(launch: &Arc<LaunchPlan>) -> Jdtls {
        Jdtls { launch: launch.clone(), source_roots: OnceLock::new() }
    }

    fn is_source(&self, file: &Path) -> bool {
        file.starts_with(&self.launch.root) && self.launch.config.handles(file)
    }

    fn has_build_file(&self, file: &Path) -> bool {
        crate::config::marker::nearest(&self.launch.config.roots, file, &self.launch.root).is_some()
    }
}

impl SyncRules for Jdtls {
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
