//! What differs between servers and between languages.

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use crate::client::Lease as LanguageServer;
use crate::client::answer::{Diagnostic, Severity};
use crate::config::launch::LaunchPlan;
use crate::error::Result;
use crate::fate::{Fate, Fates};
use crate::workspace::Workspace;
use crate::workspace::text::Text;

impl LanguageServer<'_> {
    pub fn name(&self) -> &str {
        self.server.name()
    }

    pub fn launch(&self) -> &Arc<LaunchPlan> {
        &self.server.launch
    }

    pub fn workspace(&self) -> &Workspace {
        &self.server.workspace
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        self.server.sources()
    }

    pub fn can_judge(&self, file: &Path) -> bool {
        self.server.can_judge(file)
    }

    pub fn has_project_named(&self, word: &str) -> bool {
        self.server.has_project_named(word)
    }

    /// Splits files into those that the project's own checker would check, and the fates of the rest.
    pub fn select<T>(&self, files: Vec<PathBuf>) -> Result<(Vec<PathBuf>, Fates<T>)> {
        let (inside, outside) = self.split_by_project(files)?;
        let reason = "The project's own configuration leaves it out";
        Ok((inside, outside.into_iter().map(|file| (file, Fate::Excluded(reason.into()))).collect()))
    }

    /// Each file's diagnostics that are at least as severe as `mildest`. A file that cannot be checked costs no other.
    pub fn check(&self, files: &[PathBuf], mildest: Severity) -> Result<Fates<Vec<Diagnostic>>> {
        let mut fates = std::collections::BTreeMap::new();
        let mut readable = Vec::new();
        for file in files {
            let read = Text::read(file).map(|_| Vec::new());
            readable.extend(read.is_ok().then(|| file.clone()));
            fates.insert(file.clone(), Fate::from(read));
        }
        for each in self.diagnose(&readable, mildest)? {
            if let Some(Fate::Checked(found)) = fates.get_mut(&*each.at.path) {
                found.push(each);
            }
        }
        Ok(fates.into_iter().collect())
    }
}
