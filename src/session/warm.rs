//! Loading a workspace's projects before anyone asks.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Job, Session, WorkspaceSession};
use crate::client::Feature;
use crate::client::answer::Severity;
use crate::config::catalogue::CATALOGUE;
use crate::error::Result;
use crate::fate::Fates;
use crate::wait::{self, Access, Deadline};

/// A repository of examples may hold dozens of projects, few of which will be asked about.
const MAX_WARMED: usize = 3;

impl WorkspaceSession {
    /// The workspace's files that some enabled server takes.
    pub fn known_files(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let config = self.config()?;
        self.workspace.collect();
        Ok(self.workspace.with_tree(|tree| tree.sources(folder, |path| config.knows(path))))
    }

    /// As `known_files`, without data and prose.
    pub fn code_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = self.known_files(&self.workspace.root)?;
        files.retain(|path| !CATALOGUE.is_markup(path));
        Ok(files)
    }
}

impl Session {
    /// Returns at once. Whatever goes wrong is reported to the first request that it concerns.
    pub fn warm_up(self: &Arc<Self>) {
        let session = self.clone();
        let _ = wait::spawn("warm", move || {
            let mut projects = HashMap::<_, Vec<PathBuf>>::new();
            for file in session.home.code_files().unwrap_or_default() {
                if let Some(launch) =
                    session.home.route(&file).ok().and_then(|route| route.servers.first().cloned())
                {
                    projects.entry((launch.name().to_owned(), launch.root.clone())).or_default().push(file);
                }
            }
            let mut projects: Vec<_> = projects.into_values().collect();
            projects.sort_unstable_by_key(|files| std::cmp::Reverse(files.len()));
            // From the middle, since the first files tend to be scripts and configuration.
            let samples =
                projects.iter().take(MAX_WARMED).map(|files| files[files.len() / 2].clone()).collect();
            let _unread = Job::unattended(&session, Deadline::new(Duration::from_secs(60))).fan_out(
                samples,
                |_| true,
                Access::Shared,
                |server, files| {
                    let _open = server.open(&files[0])?;
                    server.load_project()?;
                    if server.offers(Feature::SYMBOL_SEARCH) {
                        server.search_symbols("lspipe")?;
                    }
                    // A compiler run could take minutes, and a silent server seconds,
                    // with real requests waiting.
                    if server.answers_diagnostics_on_request() {
                        server.diagnose(files, Severity::Warning)?;
                    }
                    Ok(Fates::<()>::new())
                },
            );
        });
    }
}
