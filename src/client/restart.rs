//! The changes that a running server cannot be relied on to take in.

use std::path::Path;

use super::server::Server;
use crate::wait::lock;
use crate::workspace::paths;
use crate::workspace::tree::Change;
use crate::workspace::words::holds_any;

/// Past this many files to open, as after a branch switch, a restart is the quicker barrier.
const MAX_FILES_TO_OPEN: usize = 80;

impl Server {
    /// A failure that it reported while loading, and will not look at again.
    pub(super) fn failure_in_status(&self) -> Option<String> {
        let message = self.connection.state.peek(|state| state.status.as_ref()?.message.clone());
        message.filter(|message| holds_any(message, &self.spec.failure_says))
    }

    fn may_have_recovered(&self) -> bool {
        self.failure_in_status().is_some()
            && lock(&self.inbox).0.keys().any(|path| self.launch.config.handles(path))
    }

    /// Whether only a restart can make it take in what has changed.
    pub fn is_outdated(&self) -> bool {
        if !self.has_news() {
            return false;
        }
        if paths::identity(&self.launch.root) != self.root_identity || self.may_have_recovered() {
            return true;
        }
        let (watchers, root) = (self.watchers(), &self.launch.root);
        let is_watched = |path: &Path, change| watchers.iter().any(|watcher| watcher.wants(path, change));
        let needs_restart = |path: &Path| {
            self.spec.restart_on.iter().any(|pattern| {
                match (pattern.strip_suffix("/**"), pattern.strip_prefix('*')) {
                    (Some(folder), _) => path.iter().any(|part| part == folder),
                    (_, Some(suffix)) => path.to_string_lossy().ends_with(suffix),
                    _ => path.ends_with(pattern),
                }
            })
        };
        let is_near = |path: &Path| {
            path.starts_with(root) || path.parent().is_some_and(|folder| root.starts_with(folder))
        };
        let misses_new_files = self.spec.root_is_glob && root.to_string_lossy().contains(['[', '{']);
        let is_missed = |path: &Path, change| {
            misses_new_files && change == Change::Created && self.launch.config.handles(path)
        };
        let room = MAX_FILES_TO_OPEN.saturating_sub(lock(&self.documents).pinned.len());
        let inbox = lock(&self.inbox);
        inbox.0.iter().any(|(path, change)| {
            (needs_restart(path) || is_missed(path, *change)) && (is_near(path) || is_watched(path, *change))
        }) || inbox
            .0
            .iter()
            .filter(|(path, change)| self.must_open(path, **change, false))
            .nth(room)
            .is_some()
    }
}
