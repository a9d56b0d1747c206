//! When a running server has to give way to a new one: it would miss a change, or it has stopped answering.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use globset::{GlobSet, GlobSetBuilder};

use super::server::Server;
use super::sync::{has_old_time, keeps_old_target, must_open};
use super::watchers::is_watched;
use crate::config::marker::glob;
use crate::platform::process::processor_time;
use crate::wait::{Deadline, lock};
use crate::workspace::paths;
use crate::workspace::tree::Change;
use crate::workspace::words::holds_any;

/// Past this many files to open, as after a branch switch, a restart is the quicker barrier.
const MAX_FILES_TO_OPEN: usize = 80;
/// How long a silent server has to show a sign of life.
const PING_TIME: Duration = Duration::from_secs(1);
/// A server that works this long without answering is taken to be in an endless loop.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// Whether it was found unfit for further use.
pub fn is_outdated(server: &Server) -> bool {
    server.outdated.load(Ordering::Acquire)
}

/// Whether only a restart can make it take in these changes.
pub fn would_miss(server: &Server, changes: &BTreeMap<PathBuf, Change>) -> bool {
    let root = &server.launch.root;
    let handles = |path: &Path| server.launch.config.handles(path);
    if changes.is_empty() {
        return false;
    }
    if paths::identity(root) != server.root_identity {
        return true;
    }
    // It does not look again at what failed while it loaded, and any source may have been the cause.
    let status = server.channel.state.peek(|state| state.status.as_ref()?.message.clone());
    if status.is_some_and(|message| holds_any(&message, &server.spec.failure_says))
        && changes.keys().any(|path| handles(path))
    {
        return true;
    }
    let watchers = server.watchers();
    let restart_on = server.restart_on.get_or_init(|| anywhere(&server.spec.restart_on));
    let misses_new_files = server.spec.root_is_glob && root.to_string_lossy().contains(['[', '{']);
    let mut to_open = lock(&server.files).pinned.len();
    for (path, &change) in changes {
        let is_missed = restart_on.is_match(path)
            || (misses_new_files && change == Change::Created && handles(path))
            || (server.spec.misses_deletions && change == Change::Deleted && handles(path));
        let is_near =
            || path.starts_with(root) || path.parent().is_some_and(|folder| root.starts_with(folder));
        let watched = is_watched(&watchers, path, change);
        if (is_missed && (watched || is_near()))
            || server.rules.needs_restart(path, change, watched)
            || server.rules.would_keep_stray(path, &server.workspace)
            || (server.spec.needs_later_time_stamps && handles(path) && has_old_time(server, path))
            || keeps_old_target(server, path, change, watched)
        {
            return true;
        }
        if must_open(server, path, change, false) {
            to_open += 1;
            if to_open > MAX_FILES_TO_OPEN {
                return true;
            }
        }
    }
    false
}

/// Globs that match in any folder.
fn anywhere(patterns: &[String]) -> GlobSet {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns.iter().filter_map(|pattern| glob(&format!("**/{pattern}")).ok()) {
        set.add(pattern);
    }
    set.build().unwrap_or_default()
}

/// Whether a server for which requests have timed out is stuck, rather than slow.
///
/// A slow one is left to finish, or a large project would never load. A stuck one uses no processor
/// time. It may still answer a ping, if it only wraps the process that is stuck; then a second
/// timeout settles it.
pub fn is_stuck(server: &Server, deadline: &Deadline) -> bool {
    let Some(silence) = *lock(&server.silence) else { return false };
    let shows_life = server.channel.ping(&deadline.renewed(PING_TIME));
    if (shows_life && silence.timeouts < 2) || deadline.check("a sign of life").is_err() {
        return false;
    }
    let silent_for = silence.since.elapsed();
    let is_idle = match (silence.processor_time, processor_time(server.process_id())) {
        (Some(before), Some(now)) => now.saturating_sub(before) * 50 < silent_for,
        _ => false,
    };
    let reports_progress = shows_life && server.condition() == "loading";
    (is_idle && silent_for >= PING_TIME && !reports_progress) || silent_for > LONGEST_SILENCE
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::catalogue::CATALOGUE;

    #[test]
    fn each_pattern_of_the_catalogue_matches_a_file_that_it_describes() {
        for spec in &CATALOGUE.servers {
            for pattern in &spec.restart_on {
                let example = format!("/project/{}", pattern.replace("**", "a/b").replace('*', "x"));
                assert!(anywhere(&spec.restart_on).is_match(&example), "{}: {pattern}", spec.name);
            }
            assert!(!anywhere(&spec.restart_on).is_match("/project/notes.txt"), "{}", spec.name);
            assert!(spec.watch.iter().all(|pattern| glob(pattern).is_ok()), "{}", spec.name);
        }
    }
}
