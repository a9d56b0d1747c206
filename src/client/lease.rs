//! A request's turn with a server that has been told of every change.

use std::cell::RefCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use lsp_types::TextDocumentPositionParams;
use serde_json::Value;

use super::answer_cache::Era;
use super::capabilities::Feature;
use super::documents::Document;
use super::server::Server;
use super::state::State;
use super::{restart, sync, wire};
use crate::config::catalogue::{ChangeDelivery, Diagnostics};
use crate::config::notebook::{Notebook, is_notebook};
use crate::error::{Code, Error, Result};
use crate::fate::Caveat;
use crate::printing::shorten;
use crate::wait::{Access, Deadline, Poll, Turn, lock};
use crate::workspace::paths;
use crate::workspace::text::{Encoding, Point, Span, Text};
use crate::workspace::tree::Depth;

pub struct Lease<'a> {
    pub server: &'a Server,
    pub deadline: &'a Deadline,
    pub encoding: Encoding,
    pub(super) access: Access,
    caveats: RefCell<Vec<Caveat>>,
    /// Documents that must stay open until the lease ends.
    held: RefCell<Vec<Document>>,
    _turn: Turn,
}

impl<'a> Lease<'a> {
    /// Waits until the server has been told of every collected change. `focus` is the file in question.
    /// `None` if this server can no longer be relied on, and another has to be started.
    pub fn take(
        server: &'a Server,
        deadline: &'a Deadline,
        access: Access,
        focus: Option<&Path>,
    ) -> Result<Option<Lease<'a>>> {
        let name = server.name();
        let capabilities =
            server.channel.wait(deadline, &format!("{name} to start"), |state| state.capabilities.clone())?;
        if restart::is_stuck(server, deadline) {
            server.outdated.store(true, Ordering::Release);
            return Ok(None);
        }
        let awaited = format!("{name} to finish earlier requests");
        let mut turn = server.turns.take(access, deadline, &awaited)?;
        let unwatched = lock(&server.files).unwatched_changes(focus, access == Access::Exclusive);
        for (path, change) in unwatched {
            lock(&server.inbox).add(path, change);
        }
        if access == Access::Exclusive {
            catch_up(server);
        } else if server.has_news() {
            drop(turn);
            turn = server.turns.take(Access::Exclusive, deadline, &awaited)?;
            catch_up(server);
            turn.share();
        }
        if restart::is_outdated(server) {
            return Ok(None);
        }
        if server.workspace.is_followed() {
            server.rules.follow_inputs(&server.workspace, server.started);
        }
        Ok(Some(Lease {
            server,
            deadline,
            encoding: server.spec.encoding.unwrap_or_else(|| capabilities.encoding()),
            access,
            caveats: RefCell::default(),
            held: RefCell::default(),
            _turn: turn,
        }))
    }

    pub fn offers(&self, feature: Feature) -> bool {
        self.offer(feature).is_some()
    }

    /// The options with which it offers a feature.
    pub(super) fn offer(&self, feature: Feature) -> Option<Value> {
        self.state(|state| state.offers(feature).next().cloned())
    }

    pub(super) fn state<R>(&self, look: impl FnOnce(&State) -> R) -> R {
        self.server.channel.state.peek(look)
    }

    pub(super) fn wait<R, P: Into<Poll<R>>>(&self, to_do: &str, look: impl FnMut(&State) -> P) -> Result<R> {
        self.server.channel.wait(self.deadline, &format!("{} to {to_do}", self.server.name()), look)
    }

    pub fn note(&self, caveat: Caveat) {
        if !self.caveats.borrow().contains(&caveat) {
            self.caveats.borrow_mut().push(caveat);
        }
    }

    /// Why the answers given so far are less than certain.
    pub fn take_caveats(&self) -> Vec<Caveat> {
        self.caveats.take()
    }

    pub(super) fn has_caveats(&self) -> bool {
        !self.caveats.borrow().is_empty()
    }

    pub fn open(&self, path: &Path) -> Result<Document> {
        if !self.server.rules.can_open(path) {
            return Ok(Document::unsent(path, Text::read(path)?));
        }
        let mut files = lock(&self.server.files);
        let needs_reparse = self.server.spec.diagnostics == Diagnostics::Reopen && files.is_stale(path);
        match if needs_reparse { files.resend(path) } else { files.get(path) } {
            Some(document) => Ok(document),
            None => Ok(files.send(path, Arc::new(Text::read(path)?), self.server.workspace.covers(path))),
        }
    }

    /// Opens a file until the lease ends.
    pub fn hold(&self, path: &Path) -> Result<Document> {
        let document = self.open(path)?;
        self.held.borrow_mut().push(document.clone());
        Ok(document)
    }

    /// Has a file that does not exist open with this text, while `work` runs.
    pub fn with_imagined<T>(&self, path: &Path, text: Text, work: impl FnOnce() -> T) -> T {
        let _open = lock(&self.server.files).send(path, Arc::new(text), true);
        let outcome = work();
        lock(&self.server.files).close(path);
        outcome
    }

    /// Has a server that keeps an index parse these files again before it next answers from that index.
    pub fn reindex(&self, paths: impl IntoIterator<Item = PathBuf>) {
        if self.server.spec.changes != ChangeDelivery::Parse {
            return;
        }
        let mut files = lock(&self.server.files);
        for path in paths {
            files.unread.insert(path);
            files.view_changes += 1;
        }
    }

    /// The text that the server was given for a file, if it is open.
    pub fn text_of(&self, path: &Path) -> Option<Arc<Text>> {
        lock(&self.server.files).text_of(path)
    }

    pub fn open_files(&self) -> Vec<PathBuf> {
        lock(&self.server.files).open.keys().cloned().collect()
    }

    /// The workspace's files in this server's languages.
    pub fn sources(&self) -> Vec<PathBuf> {
        self.server.workspace.sources(|path| self.server.launch.config.handles(path))
    }

    /// A number that stays the same for as long as no text changes and no file is closed.
    pub fn generation(&self) -> u64 {
        let files = lock(&self.server.files);
        files.text_changes + files.closings
    }

    /// The era of replies, and that of diagnostics.
    pub(super) fn eras(&self) -> (Era, Era) {
        let refreshes = self.state(|state| state.refreshes);
        let files = lock(&self.server.files);
        (Era { changes: files.view_changes, refreshes }, Era { changes: files.text_changes, refreshes })
    }

    /// Only of a server that says what it depends on can we know that nothing of that has changed.
    pub(super) fn is_predictable(&self) -> bool {
        let watches =
            !self.server.own_watchers.is_empty() || self.state(|state| state.watchers().next().is_some());
        watches && !self.server.spec.name.is_empty()
    }

    pub fn at(&self, document: &Document, offset: usize) -> TextDocumentPositionParams {
        TextDocumentPositionParams {
            text_document: wire::identifier(&document.path),
            position: wire::position(self.point(document, offset)),
        }
    }

    /// What the server calls a place in a document.
    pub(super) fn point(&self, document: &Document, offset: usize) -> Point {
        match &document.notebook {
            Some(notebook) => notebook.code.point(notebook.offset_in_code(offset), self.encoding),
            None => document.text.point(offset, self.encoding),
        }
    }

    /// The bytes of a file's text that the server means by a span.
    pub(super) fn range(&self, path: &Path, text: &Text, span: Span) -> Range<usize> {
        match self.notebook(path, text) {
            Some(notebook) => notebook.range_in_file(notebook.code.range(span, self.encoding)),
            None => text.range(span, self.encoding),
        }
    }

    /// What the server sees of a file with this text, if the file is a notebook.
    pub(super) fn notebook(&self, path: &Path, text: &Text) -> Option<Arc<Notebook>> {
        if !is_notebook(path) {
            return None;
        }
        match lock(&self.server.files).open.get(path).map(|open| &open.document) {
            Some(sent) if std::ptr::eq(&*sent.text, text) => sent.notebook.clone(),
            _ => Some(Arc::new(Notebook::read(text.as_str()))),
        }
    }

    pub fn not_loaded(&self, cause: &str) -> Error {
        self.server.launch.not_loaded(cause)
    }

    pub fn malformed(&self, cause: impl ToString) -> Error {
        let name = self.server.name();
        Code::ServerFailed
            .because(format!("{name} sent a malformed answer: {}", shorten(&cause.to_string(), 300)))
    }
}

/// Needs an exclusive turn.
/// The same changes decide on a restart and are taken in, so none can fall between the two.
fn catch_up(server: &Server) {
    let changes = std::mem::take(&mut lock(&server.inbox).0);
    if restart::would_miss(server, &changes) {
        server.outdated.store(true, Ordering::Release);
    } else {
        sync::take_in_changes(server, changes);
    }
}

impl Drop for Lease<'_> {
    /// What the server asked to watch is watched before the caller hears back.
    fn drop(&mut self) {
        let server = self.server;
        *lock(&server.last_used) = Instant::now();
        if self.state(|state| state.new_watchers.is_empty()) {
            return;
        }
        for watcher in server.channel.state.update(|state| std::mem::take(&mut state.new_watchers)) {
            // In a system-wide package folder, packages come and go whole.
            let is_installed =
                !watcher.base.starts_with(&server.workspace.root) && paths::looks_installed(&watcher.base);
            let depth = if is_installed { Depth::Entries } else { watcher.depth() };
            server.workspace.want(&watcher.base, depth, server.started);
            if let Some(file) = watcher.only_file().filter(|file| !server.workspace.covers(file)) {
                server.workspace.want_file(&file, server.started);
            }
        }
    }
}
