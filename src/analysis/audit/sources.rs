//! The files in which a name stands, and which of them can reach a symbol.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::config::catalogue::CATALOGUE;
use crate::config::launch::LaunchPlan;
use crate::dialect::syntax::{Source, Syntax};
use crate::dialect::syntax_of;
use crate::error::Code;
use crate::fate::Fate;
use crate::session::{Job, WorkspaceSession};
use crate::workspace::Workspace;
use crate::workspace::search::for_each_file;
use crate::workspace::text::{MAX_FILE_BYTES, Text, read_bytes};
use crate::workspace::words::is_mentioned;

/// The languages whose code can name what one file declares.
pub struct Family {
    name: Option<&'static str>,
    /// The file's server, which stands for a language that the catalogue lacks.
    server: Option<Arc<LaunchPlan>>,
    pub syntax: &'static dyn Syntax,
    pub is_markup: bool,
}

impl Family {
    pub fn of(session: &WorkspaceSession, file: &Path) -> Family {
        let name = CATALOGUE.family_of(file);
        let server = match name {
            Some(_) => None,
            None => session.route(file).ok().and_then(|route| route.servers.first().cloned()),
        };
        Family { name, server, syntax: syntax_of(file), is_markup: CATALOGUE.is_markup(file) }
    }

    pub fn holds(&self, file: &Path) -> bool {
        match &self.server {
            Some(server) => server.config.handles(file),
            None => self.name.is_some() && CATALOGUE.family_of(file) == self.name,
        }
    }

    pub fn is_same(&self, other: &Family) -> bool {
        self.name == other.name && self.server == other.server
    }
}

/// The workspace's text files that mention `name`, and those of `also` that do, sorted. What the search
/// cannot cover is recorded as failed: a folder that cannot be listed,
/// or a file of `family` that is not text.
pub fn mentioning(
    job: &Job,
    session: &WorkspaceSession,
    name: &str,
    family: &Family,
    also: Vec<PathBuf>,
) -> Vec<Arc<Source>> {
    let mut files = session.workspace.may_mention(name);
    files.extend(also);
    files.sort_unstable();
    files.dedup();
    search(job, &session.workspace, name, family, &files)
}

/// As `mentioning`, for the family's files alone.
pub fn mentioning_in_family(
    job: &Job,
    session: &WorkspaceSession,
    name: &str,
    family: &Family,
) -> Vec<Arc<Source>> {
    let mut files = session.workspace.may_mention(name);
    files.retain(|file| family.holds(file));
    search(job, &session.workspace, name, family, &files)
}

fn search(
    job: &Job,
    workspace: &Workspace,
    name: &str,
    family: &Family,
    files: &[PathBuf],
) -> Vec<Arc<Source>> {
    for (path, fate) in workspace.omissions(&workspace.root, |file| family.holds(file)) {
        if matches!(fate, Fate::Failed(_)) {
            job.record(path, fate);
        }
    }
    for_each_file(files, |file| match Text::read(file) {
        Ok(text) if is_mentioned(text.as_str(), name) => {
            Some(Arc::new(Source::new(file.into(), Arc::new(text))))
        }
        Ok(_) => None,
        Err(cause) => {
            if cause.code != Code::FileNotFound && family.holds(file) && may_hold(file, name) {
                job.record(file.to_owned(), Fate::Failed(cause));
            }
            None
        }
    })
}

/// For a file that is not UTF-8 text. UTF-16 spells a name with a NUL beside each letter.
fn may_hold(file: &Path, name: &str) -> bool {
    let Ok(mut bytes) = read_bytes(file, MAX_FILE_BYTES) else { return true };
    bytes.retain(|byte| *byte != 0);
    !name.is_ascii() || memchr::memmem::find(&bytes, name.as_bytes()).is_some()
}
