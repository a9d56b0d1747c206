//! Bringing a server's view in line with the disk.
//!
//! What must hold: once `take_in_changes` returns, every collected change has been sent in a way
//! that this server acts on before its next answer, or the file is in `OpenFiles::unread`, which is
//! worked off before a question that depends on it. It runs under an exclusive turn, and it only
//! sends. So nothing is lost if the request that ran it then runs out of time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use lsp_types::notification::DidChangeWatchedFiles;
use lsp_types::{DidChangeWatchedFilesParams, FileChangeType, FileEvent};

use super::documents::OpenFiles;
use super::server::Server;
use super::watchers::{Watcher, is_watched};
use super::wire;
use crate::config::catalogue::ChangeDelivery;
use crate::wait::lock;
use crate::workspace::paths;
use crate::workspace::stamp::may_have_changed_since;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;

pub fn take_in_changes(server: &Server, mut changes: BTreeMap<PathBuf, Change>) {
    let is_its_own = |path: &Path| server.spec.creates.iter().any(|name| path.ends_with(name));
    changes.retain(|path, change| !(*change == Change::Created && is_its_own(path)));
    if changes.is_empty() {
        return;
    }
    let watchers = server.watchers();
    notify_watchers(server, &changes, &watchers);

    let mut files = lock(&server.files);
    files.note_text_change();
    let (mut to_send, mut to_pin) = (Vec::new(), Vec::new());
    for (path, change) in changes {
        forget(server, &mut files, &path, change);
        if let Some(open) = files.open.get_mut(&path) {
            open.watched = server.workspace.covers(&path);
            if paths::is_alias(&path) {
                files.close(&path);
            }
        }
        if looks_unchanged(server, &path, change) {
            to_pin.push(path.clone());
        }
        let watched = is_watched(&watchers, &path, change);
        let open = files.text_of(&path);
        let is_sent = open.is_some() || must_open(server, &path, change, watched);
        let text = if is_sent { Text::read(&path).ok() } else { None };
        if open.is_some() && open.as_deref() == text.as_ref() {
            continue;
        }
        server.rules.file_changed(&path, change);
        if watched || server.launch.config.handles(&path) || is_watched(&server.own_watchers, &path, change) {
            mark_dependents(server, &mut files, &path);
        }
        if is_sent {
            to_send.push((path, text));
        }
    }
    // Included files go first, so that those which include them are parsed with their new text.
    to_send.sort_by_key(|(path, _)| !server.rules.is_included(path));
    for (path, text) in to_send {
        pass_on(server, &mut files, &path, text);
        // This covers the files that were sent just before it.
        mark_dependents(server, &mut files, &path);
    }
    for path in to_pin {
        if let Some(document) = files.get(&path) {
            files.pinned.insert(path, document);
        }
    }
    *lock(&server.caught_up) = SystemTime::now();
}

fn notify_watchers(server: &Server, changes: &BTreeMap<PathBuf, Change>, watchers: &[Arc<Watcher>]) {
    // Its registration may still be on its way, so it hears of its own sources unless opening them tells it.
    let hears_of_sources =
        watchers.is_empty() || !matches!(server.spec.changes, ChangeDelivery::Open | ChangeDelivery::Ask);
    let event = |path: &Path, change| {
        let typ = match change {
            Change::Created => FileChangeType::CREATED,
            Change::Changed => FileChangeType::CHANGED,
            Change::Deleted => FileChangeType::DELETED,
        };
        FileEvent { uri: wire::uri(path), typ }
    };
    let mut events = Vec::new();
    for (folder, change) in folder_changes(server, changes) {
        if watchers.is_empty() || is_watched(watchers, folder, change) {
            events.push(event(folder, change));
        }
    }
    for (path, change) in changes {
        if is_watched(watchers, path, *change) || (hears_of_sources && server.launch.config.handles(path)) {
            events.push(event(path, *change));
        }
    }
    if !events.is_empty() {
        server.channel.notify::<DidChangeWatchedFiles>(DidChangeWatchedFilesParams { changes: events });
    }
}

/// The folders that have gone with the server's source files, or may have come with them.
/// A server that remembers a folder as missing looks for no file in it.
fn folder_changes<'a>(server: &Server, changes: &'a BTreeMap<PathBuf, Change>) -> BTreeMap<&'a Path, Change> {
    let is_recent = |folder: &Path| {
        folder.metadata().is_ok_and(|metadata| may_have_changed_since(&metadata, server.started))
    };
    let mut folders = BTreeMap::new();
    for (file, change) in changes {
        if *change == Change::Changed || !server.launch.config.handles(file) {
            continue;
        }
        let is_inside =
            |folder: &&Path| folder.parent().is_some_and(|outer| outer.starts_with(&server.launch.root));
        for folder in file.ancestors().skip(1).take_while(is_inside) {
            let is_affected = match change {
                Change::Created => folder.parent().is_some_and(is_recent) && is_recent(folder),
                _ => !folder.exists(),
            };
            if !is_affected || folders.insert(folder, *change).is_some() {
                break;
            }
        }
    }
    folders
}

/// Whether a closed file has to be opened for the server to take in its change.
pub fn must_open(server: &Server, path: &Path, change: Change, watched: bool) -> bool {
    let notice_is_not_enough = match server.spec.changes {
        ChangeDelivery::Notify => false,
        ChangeDelivery::OpenCreated => change == Change::Created,
        ChangeDelivery::Open | ChangeDelivery::Ask | ChangeDelivery::Parse => !server.spec.single_file,
    };
    // A file that a symlink leads to is opened under its own name only.
    is_its_file(server, path, watched)
        && (notice_is_not_enough || looks_unchanged(server, path, change))
        && !paths::is_alias(path)
}

/// Whether the server would keep the old text of a file behind a symlink, which cannot be opened for it.
pub fn keeps_old_target(server: &Server, path: &Path, change: Change, watched: bool) -> bool {
    is_its_file(server, path, watched) && looks_unchanged(server, path, change) && paths::is_alias(path)
}

fn is_its_file(server: &Server, path: &Path, watched: bool) -> bool {
    (watched || path.starts_with(&server.launch.root)) && server.launch.config.handles(path)
}

/// Whether a changed file may have the time stamp that the server saw. gopls and ty then keep its old text.
fn looks_unchanged(server: &Server, path: &Path, change: Change) -> bool {
    change == Change::Changed && server.spec.trusts_time_stamps && has_old_time(server, path)
}

/// Whether a file is stamped with a time before the server last caught up.
pub fn has_old_time(server: &Server, path: &Path) -> bool {
    let modified = path.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time <= *lock(&server.caught_up))
}

/// Brings what is remembered about one file up to date.
fn forget(server: &Server, files: &mut OpenFiles, path: &PathBuf, change: Change) {
    lock(&server.answers).closed_texts.forget(path);
    files.pinned.remove(path);
    if !server.launch.config.handles(path) {
        return;
    }
    if change == Change::Deleted {
        files.deleted.insert(path.clone());
    } else if files.deleted.remove(path) && server.spec.trusts_time_stamps {
        // gopls may have read it already without placing it in a package, and would then see no change.
        files.send(path, Arc::default(), true);
    }
}

/// Gives the server a file's new text, or tells it that the file is gone.
pub fn pass_on(server: &Server, files: &mut OpenFiles, path: &Path, text: Option<Text>) {
    let delivery = server.spec.changes;
    match text {
        // It is opened only if a later question needs the index.
        Some(_) if delivery == ChangeDelivery::Parse && !files.open.contains_key(path) => {}
        Some(text) => drop(files.send(path, Arc::new(text), server.workspace.covers(path))),
        None => {
            // Its symbols go at once this way; the notification may take effect later.
            if matches!(delivery, ChangeDelivery::Open | ChangeDelivery::Ask) {
                files.send(path, Arc::default(), true);
            }
            files.close(path);
        }
    }
    if matches!(delivery, ChangeDelivery::Parse | ChangeDelivery::Ask) {
        files.unread.insert(path.to_owned());
    }
}

/// Marks the open files whose pushed diagnostics may no longer hold.
pub fn mark_dependents(server: &Server, files: &mut OpenFiles, changed: &Path) {
    if server.spec.single_file && server.launch.config.handles(changed) {
        return;
    }
    for (path, open) in &mut files.open {
        if !open.stale && path != changed {
            open.stale = server.rules.can_affect(changed, open.document.text.as_str());
        }
    }
}
