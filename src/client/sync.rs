//! Bringing a server's view in line with the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use lsp_types::notification::{self, Notification as _};
use serde_json::json;

use super::capabilities::Feature;
use super::documents::Documents;
use super::lease::Lease;
use super::server::Server;
use super::watchers::Watcher;
use crate::cache::BoundedCache;
use crate::config::catalogue::{ChangeDelivery, Diagnostics, Scope};
use crate::error::Result;
use crate::wait::lock;
use crate::workspace::paths::{self, to_uri};
use crate::workspace::text::Text;
use crate::workspace::tree::Change;

impl Server {
    pub(super) fn has_news(&self) -> bool {
        !lock(&self.inbox).0.is_empty()
    }

    pub(super) fn watchers(&self) -> Vec<Arc<Watcher>> {
        self.connection.state.peek(|state| state.watchers().cloned().collect())
    }

    pub(super) fn must_open(&self, path: &Path, change: Change, watched: bool) -> bool {
        let needed = match self.spec.changes {
            ChangeDelivery::Notify => false,
            ChangeDelivery::OpenCreated => change == Change::Created,
            ChangeDelivery::Open | ChangeDelivery::Ask | ChangeDelivery::Parse => !self.spec.single_file,
        };
        (watched || path.starts_with(&self.launch.root))
            && self.launch.config.handles(path)
            && (needed || self.looks_unchanged(path, change))
// A file that a symlink leads to is opened under its own name only.
&& paths::real(path) == path
    }

    /// Whether a changed file may have the time stamp that the server saw. gopls and ty then keep its old text.
    fn looks_unchanged(&self, path: &Path, change: Change) -> bool {
        let modified = || path.metadata().and_then(|metadata| metadata.modified());
        change == Change::Changed
            && self.spec.trusts_time_stamps
            && modified().is_ok_and(|time| time <= *lock(&self.caught_up))
    }

    /// Needs an exclusive turn. It only sends, so nothing is lost if the request then runs out of time.
    pub(super) fn take_in_changes(&self) {
        let mut changes = std::mem::take(&mut lock(&self.inbox).0);
        changes.retain(|path, change| {
            *change != Change::Created || !self.spec.creates.iter().any(|name| path.ends_with(name))
        });
        if changes.is_empty() {
            return;
        }
        let watchers = self.watchers();
        let is_watched = |path: &Path, change| watchers.iter().any(|watcher| watcher.wants(path, change));
        // A registration may still be on its way.
        let hears_of_sources =
            watchers.is_empty() || !matches!(self.spec.changes, ChangeDelivery::Open | ChangeDelivery::Ask);
        let handles = |path: &Path| self.launch.config.handles(path);
        let told = changes
            .iter()
            .filter(|(path, change)| is_watched(path, **change) || (hears_of_sources && handles(path)));
        let events: Vec<_> =
            told.map(|(path, change)| json!({ "uri": to_uri(path), "type": *change as u8 })).collect();
        if !events.is_empty() {
            self.connection.notify(notification::DidChangeWatchedFiles::METHOD, json!({ "changes": events }));
        }

        let mut documents = lock(&self.documents);
        documents.forget_replies();
        documents.reports = BoundedCache::default();
        documents.projects.revealed.clear();
        let (mut to_send, mut to_pin) = (Vec::new(), Vec::new());
        for (path, change) in changes {
            self.note_change(&mut documents, &path, change);
            to_pin.extend(self.looks_unchanged(&path, change).then(|| path.clone()));
            let (watched, open) =
                (is_watched(&path, change), documents.open.get(&path).map(|open| open.document.text.clone()));
            let wanted = open.is_some() || self.must_open(&path, change, watched);
            let text = wanted.then(|| Text::read(&path).ok()).flatten();
            if open.as_deref().is_some_and(|open| text.as_ref() == Some(open)) {
                continue;
            }
            if change != Change::Changed || !handles(&path) {
                documents.projects.forget();
            }
            documents.projects.imports_changed |= handles(&path);
            documents.check.note_change(&path);
            if watched
                || handles(&path)
                || self.own_watchers.iter().any(|watcher| watcher.wants(&path, change))
            {
                self.mark_dependents(&mut documents, &path);
            }
            if wanted {
                to_send.push((path, text, open.is_some()));
            }
        }
        // Headers first, so that the files which include them are parsed with their new text.
        to_send.sort_by_key(|(path, ..)| !self.is_shared_text(path));
        for (path, text, was_open) in to_send {
            self.pass_on(&mut documents, path.clone(), text, was_open);
            // Again, for those sent just before it.
            self.mark_dependents(&mut documents, &path);
        }
        let pins: Vec<_> =
            to_pin.into_iter().filter_map(|path| Some((path.clone(), documents.get(&path)?))).collect();
        documents.pinned.extend(pins);
        *lock(&self.caught_up) = SystemTime::now();
    }

    /// Brings what is remembered about one file up to date.
    fn note_change(&self, documents: &mut Documents, path: &PathBuf, change: Change) {
        documents.closed_texts.forget(path);
        documents.pinned.remove(path);
        if !self.launch.config.handles(path) {
            return;
        }
        if change == Change::Deleted {
            documents.deleted.insert(path.clone());
        } else if documents.deleted.remove(path) && self.spec.trusts_time_stamps {
            // gopls may have read it already without placing it in a package, and would then see no change.
            documents.send(path, Arc::default(), true);
        }
        if matches!(self.spec.scope, Scope::Builds(_)) {
            documents.projects.conditional.changed.insert(path.clone());
        }
    }

    pub(super) fn pass_on(
        &self,
        documents: &mut Documents,
        path: PathBuf,
        text: Option<Text>,
        was_open: bool,
    ) {
        let parses = self.spec.changes == ChangeDelivery::Parse;
        match text {
            // Opened only if a later question needs the index.
            Some(_) if parses && !was_open => {}
            Some(text) => _ = documents.send(&path, Arc::new(text), self.workspace.covers(&path)),
            None => {
                // Its symbols go at once this way; the notification may take effect later.
                if matches!(self.spec.changes, ChangeDelivery::Open | ChangeDelivery::Ask) {
                    documents.send(&path, Arc::default(), true);
                }
                documents.close(&path);
            }
        }
        if parses || self.spec.changes == ChangeDelivery::Ask {
            documents.unparsed.insert(path);
        }
    }

    /// Whether it is a header: a file that the catalogue watches because others include it.
    pub(super) fn is_shared_text(&self, path: &Path) -> bool {
        self.own_watchers.iter().any(|watcher| {
            watcher.wants(&watcher.base.join(path.file_name().unwrap_or_default()), Change::Changed)
        })
    }

    pub(super) fn mark_dependents(&self, documents: &mut Documents, changed: &Path) {
        if self.spec.single_file && self.launch.config.handles(changed) {
            return;
        }
        // A C file reaches another only by being included in it.
        let reaches_all = self.spec.diagnostics != Diagnostics::Reopen || self.is_shared_text(changed);
        let name = changed.file_name().unwrap_or_default().to_string_lossy();
        for (_, open) in documents.open.iter_mut().filter(|(path, _)| *path != changed) {
            open.stale = open.stale || reaches_all || open.document.text.as_str().contains(&*name);
        }
    }
}

impl Lease<'_> {
    /// Passes on what has been written since the lease began. Needs an exclusive lease.
    pub fn catch_up(&self) {
        self.server.take_in_changes();
    }

    /// Makes a server that puts off reading changes read them now.
    pub(super) fn ask_about_changed_files(&self) -> Result<()> {
        let waiting: Vec<_> = lock(&self.server.documents).unparsed.iter().cloned().collect();
        for path in waiting {
            if self.text_of(&path).is_some() {
                self.request(Feature::OUTLINE.method, json!({ "textDocument": { "uri": to_uri(&path) } }))?;
            }
            lock(&self.server.documents).unparsed.remove(&path);
        }
        Ok(())
    }

    /// Has the server parse the changed files that its index does not hold yet.
    pub(super) fn parse_changed_files(&self) -> Result<()> {
        let waiting: Vec<_> = lock(&self.server.documents).unparsed.iter().cloned().collect();
        for batch in waiting.chunks(super::diagnostics::BATCH) {
            // Only by parsing it as empty does the server forget a file that is gone.
            let empty = |path| lock(&self.server.documents).send(path, Arc::default(), false);
            let (documents, gone): (Vec<_>, Vec<_>) = batch
                .iter()
                .map(|path| self.open(path).map_or_else(|_| (empty(path), true), |open| (open, false)))
                .unzip();
            let parsed = documents.iter().try_for_each(|document| self.await_push(document).map(drop));
            let mut all = lock(&self.server.documents);
            batch.iter().zip(gone).filter(|(_, gone)| *gone).for_each(|(path, _)| all.close(path));
            parsed?;
            batch.iter().for_each(|path| _ = all.unparsed.remove(path));
        }
        Ok(())
    }
}
