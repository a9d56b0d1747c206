//! Which `tsconfig.json` each file belongs to, by the server's own word, and what is wrong with each.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use lsp_types::TextDocumentIdentifier;
use serde::{Deserialize, Serialize};

use super::tsserver;
use crate::client::answer::Diagnostic;
use crate::client::requests::diagnostics;
use crate::client::wire::{self, question};
use crate::client::{Lease, Reach};
use crate::config::marker::upwards;
use crate::error::Result;
use crate::wait::lock;

/// The native server pushes a config file's problems a little after it has loaded the project.
const PUSH_PATIENCE: Duration = Duration::from_secs(2);

question!(NativeProjectInfo, "custom/projectInfo", DocumentParams => NativeProject);

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct DocumentParams {
    text_document: TextDocumentIdentifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NativeProject {
    config_file_path: PathBuf,
}

/// The config file of the project that holds a file, or `None` if no project does.
pub type Project = Option<Arc<Path>>;

pub struct Projects {
    wraps_tsserver: bool,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    of_file: HashMap<PathBuf, Project>,
    /// A source has been edited, and with it perhaps which files are imported into a project.
    imports_changed: bool,
    problems: HashMap<Arc<Path>, Vec<Diagnostic>>,
}

/// The nearest first.
pub fn configs_above<'a>(file: &'a Path, workspace: &Path) -> impl Iterator<Item = PathBuf> + use<'a> {
    let candidates = upwards(file, workspace)
        .flat_map(|folder| ["tsconfig.json", "jsconfig.json"].map(|name| folder.join(name)));
    candidates.filter(|config| config.exists())
}

/// A server names a made-up file for a project that it has only inferred.
fn project(config: PathBuf) -> Project {
    if config.is_file() { Some(config.into()) } else { None }
}

impl Projects {
    pub fn new(wraps_tsserver: bool) -> Projects {
        Projects { wraps_tsserver, known: Mutex::default() }
    }

    pub fn forget(&self) {
        *lock(&self.known) = Known::default();
    }

    pub fn note_edit(&self) {
        lock(&self.known).imports_changed = true;
    }

    /// Call before an answer depends on which files a project holds.
    /// Asking again takes time, so edits alone do not.
    pub fn refresh(&self) {
        let mut known = lock(&self.known);
        if std::mem::take(&mut known.imports_changed) {
            known.of_file.clear();
        }
    }

    /// Whether the file is already known to be in one of `projects`.
    pub fn is_known_in(&self, file: &Path, projects: &HashSet<Arc<Path>>) -> bool {
        matches!(lock(&self.known).of_file.get(file), Some(Some(config)) if projects.contains(config))
    }

    fn recall(&self, file: &Path) -> Option<Project> {
        lock(&self.known).of_file.get(file).cloned()
    }

    /// One for each file.
    pub fn of(&self, lease: &Lease, files: &[PathBuf]) -> Result<Vec<Project>> {
        let unknown: Vec<_> = files.iter().filter(|file| self.recall(file).is_none()).collect();
        if self.wraps_tsserver {
            for file in unknown {
                // The answer for an earlier file lists all of its project.
                if self.recall(file).is_none() {
                    self.ask_tsserver(lease, file)?;
                }
            }
        } else {
            for (file, mut project) in unknown.iter().zip(ask_native(lease, &unknown)?) {
                // Only for an open file does it look past the nearest config.
                if project.is_none()
                    && configs_above(file, &lease.server.workspace.root).nth(1).is_some()
                    && let Ok(_open) = lease.open(file)
                {
                    project = ask_native(lease, &[file])?.pop().flatten();
                }
                lock(&self.known).of_file.insert(file.to_path_buf(), project);
            }
        }
        Ok(files.iter().map(|file| self.recall(file).flatten()).collect())
    }

    fn ask_tsserver(&self, lease: &Lease, file: &Path) -> Result<()> {
        // A file that cannot be read is reported when it is diagnosed.
        let Ok(_open) = lease.open(file) else { return Ok(()) };
        let mut info = tsserver::project_info(lease, file)?;
        // It looks no further than the nearest config, unless the outer ones are loaded.
        for outer in configs_above(file, &lease.server.workspace.root).skip(1) {
            if !info.config_file_name.is_file() {
                tsserver::load_project(lease, &outer)?;
                info = tsserver::project_info(lease, file)?;
            }
        }
        let project = project(info.config_file_name);
        let mut known = lock(&self.known);
        if project.is_some() {
            for member in
                info.file_names.into_iter().filter(|member| !member.iter().any(|part| part == "node_modules"))
            {
                let earlier = known.of_file.entry(member).or_default();
                *earlier = earlier.take().or_else(|| project.clone());
            }
        }
        known.of_file.insert(file.to_owned(), project);
        Ok(())
    }

    /// What is wrong with the config file of a loaded project.
    pub fn problems(&self, lease: &Lease, config: &Arc<Path>) -> Result<Vec<Diagnostic>> {
        let known = lock(&self.known).problems.get(config).cloned();
        let problems = match known {
            Some(problems) if self.wraps_tsserver => return Ok(problems),
            Some(_) => return diagnostics::pushed(lease, config, Duration::ZERO),
            None if self.wraps_tsserver => tsserver::config_problems(lease, config)?,
            None => diagnostics::pushed(lease, config, PUSH_PATIENCE)?,
        };
        lock(&self.known).problems.insert(config.clone(), problems.clone());
        Ok(problems)
    }
}

fn ask_native(lease: &Lease, files: &[&PathBuf]) -> Result<Vec<Project>> {
    let questions = files.iter().map(|file| DocumentParams { text_document: wire::identifier(file) });
    let responses = lease.try_ask_all::<NativeProjectInfo>(Reach::File, questions)?;
    let read = |response: Result<crate::client::Reply<NativeProjectInfo>, _>| match response {
        Ok(reply) => Ok(project(reply.read(lease)?.config_file_path)),
        // It refuses a closed file that it has no project for.
        Err(_) => Ok(None),
    };
    responses.into_iter().map(read).collect()
}
