//! The files that a server has open, and the text that it was given for each.
//!
//! No version number is used twice, even for different files, so a late push can never pass for
//! a current one. A file stays open while anyone holds its `Document`; others are closed, the least
//! recently used first, to bound the server's memory.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::notification::{
    DidChangeTextDocument, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Notification,
};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DidSaveTextDocumentParams, TextDocumentContentChangeEvent, TextDocumentItem,
    VersionedTextDocumentIdentifier,
};

use super::channel::{Channel, to_json};
use super::rules::SyncRules;
use super::wire;
use crate::config::catalogue::{CATALOGUE, Diagnostics, Ready, ServerSpec};
use crate::config::notebook::{Notebook, is_notebook};
use crate::workspace::stamp::Stamp;
use crate::workspace::text::Text;
use crate::workspace::tree::Change;

const MAX_OPEN: usize = 96;
const MAX_OPEN_BYTES: usize = 16 << 20;

/// One version of an open file. The file stays open while any of these is held.
#[derive(Clone)]
pub struct Document {
    pub path: Arc<Path>,
    pub text: Arc<Text>,
    pub(super) version: i32,
    pub(super) notebook: Option<Arc<Notebook>>,
    held: Arc<()>,
}

impl Document {
    /// For a file that the server is left to read from the disk.
    pub(super) fn unsent(path: &Path, text: Text) -> Document {
        Document { path: path.into(), text: Arc::new(text), version: 0, notebook: None, held: Arc::default() }
    }

    pub(super) fn is_sent(&self) -> bool {
        self.version != 0
    }

    fn text_for_server(&self) -> String {
        self.notebook.as_ref().map_or(&*self.text, |notebook| &*notebook.code).as_str().to_owned()
    }
}

pub struct OpenFile {
    pub document: Document,
    stamp: Option<Stamp>,
    /// Whether the workspace would tell us of a change to it.
    pub watched: bool,
    last_used: u64,
    /// It was sent while the project loaded, or other files have changed since, so its push may not hold.
    pub stale: bool,
    /// The server's count of pushes when it was sent.
    pub pushes_before: u64,
    /// Whether no earlier version was still waiting for its push,
    /// so that one without a version is for this one.
    pub in_step: bool,
}

impl OpenFile {
    fn is_held(&self) -> bool {
        Arc::strong_count(&self.document.held) > 1
    }
}

pub struct OpenFiles {
    channel: Channel,
    spec: &'static ServerSpec,
    rules: Arc<dyn SyncRules>,
    pub open: HashMap<PathBuf, OpenFile>,
    last_version: i32,
    uses: u64,
    /// Counts all that may alter an answer: each file opened, changed or closed.
    pub view_changes: u64,
    /// Counts the times that some file's text has changed, on disk or in an overlay.
    pub text_changes: u64,
    pub closings: u64,
    /// Changed files that the server must be made to read before it answers for the whole project.
    pub unread: BTreeSet<PathBuf>,
    /// Files that stay open because the server might take their new text on disk for the old.
    pub pinned: HashMap<PathBuf, Document>,
    /// Deleted files, which an index may go on listing.
    pub deleted: BTreeSet<PathBuf>,
}

impl OpenFiles {
    pub fn new(channel: Channel, spec: &'static ServerSpec, rules: Arc<dyn SyncRules>) -> OpenFiles {
        OpenFiles {
            channel,
            spec,
            rules,
            open: HashMap::new(),
            last_version: 0,
            uses: 0,
            view_changes: 0,
            text_changes: 0,
            closings: 0,
            unread: BTreeSet::new(),
            pinned: HashMap::new(),
            deleted: BTreeSet::new(),
        }
    }

    pub fn get(&mut self, path: &Path) -> Option<Document> {
        self.uses += 1;
        let open = self.open.get_mut(path)?;
        open.last_used = self.uses;
        Some(open.document.clone())
    }

    pub fn text_of(&self, path: &Path) -> Option<Arc<Text>> {
        self.open.get(path).map(|open| open.document.text.clone())
    }

    pub fn is_stale(&self, path: &Path) -> bool {
        self.open.get(path).is_some_and(|open| open.stale)
    }

    /// Ends the life of all remembered answers.
    pub fn note_text_change(&mut self) {
        self.view_changes += 1;
        self.text_changes += 1;
    }

    /// Opens `path` with this text, or sends it as the next version.
    pub fn send(&mut self, path: &Path, text: Arc<Text>, watched: bool) -> Document {
        self.view_changes += 1;
        self.uses += 1;
        self.last_version = self.last_version.wrapping_add(1);
        let earlier = self.open.remove(path);
        let held = earlier.as_ref().map(|earlier| earlier.document.held.clone()).unwrap_or_default();
        let notebook = if is_notebook(path) { Some(Arc::new(Notebook::read(text.as_str()))) } else { None };
        let document = Document { path: path.into(), text, version: self.last_version, notebook, held };
        let loads_in_background = matches!(self.spec.ready, Ready::AfterProgress | Ready::AfterMessage(_));
        let open = self.channel.state.peek(|state| {
            let was_answered = |earlier: &OpenFile| {
                state.pushes.get(path).is_some_and(|push| push.number > earlier.pushes_before)
            };
            OpenFile {
                document: document.clone(),
                stamp: None,
                watched,
                last_used: self.uses,
                stale: loads_in_background && !state.milestone,
                pushes_before: state.push_count,
                in_step: earlier.as_ref().is_none_or(was_answered),
            }
        });
        match &earlier {
            None => {
                self.make_room();
                self.notify_opened(&document);
            }
            Some(earlier) if self.must_reopen(earlier, &document.text) => {
                self.notify_closed(path);
                self.notify_opened(&document);
            }
            Some(_) => self.notify_changed(&document),
        }
        self.open.insert(path.to_owned(), open);
        if let Some(earlier) = earlier {
            self.mend_imports(&earlier.document, document.text.as_str());
        }
        document
    }

    /// Sends an open file's text again, to draw a new push.
    pub fn resend(&mut self, path: &Path) -> Option<Document> {
        let open = self.open.get(path)?;
        Some(self.send(path, open.document.text.clone(), open.watched))
    }

    pub fn close(&mut self, path: &Path) {
        if let Some(closed) = self.remove(path) {
            self.mend_imports(&closed.document, "");
        }
    }

    fn remove(&mut self, path: &Path) -> Option<OpenFile> {
        let closed = self.open.remove(path)?;
        self.view_changes += 1;
        self.closings += 1;
        self.notify_closed(path);
        Some(closed)
    }

    /// After a file has lost its `earlier` text, sees that the server loses no other open file by that.
    /// All that it might lose are closed, and those that are in use are opened again.
    fn mend_imports(&mut self, earlier: &Document, text: &str) {
        let (rules, path) = (self.rules.clone(), &earlier.path);
        if !rules.leans_on_open_files(path) || !rules.drops_import(path, earlier.text.as_str(), text) {
            return;
        }
        let leaning = self.open.iter().filter(|(path, _)| rules.leans_on_open_files(path));
        let (held, free): (Vec<_>, Vec<_>) =
            leaning.map(|(path, open)| (path.clone(), open.is_held())).partition(|(_, is_held)| *is_held);
        for (path, _) in &free {
            self.remove(path);
        }
        for (path, _) in &held {
            self.notify_closed(path);
        }
        for open in held.iter().filter_map(|(path, _)| self.open.get(path)) {
            self.notify_opened(&open.document);
        }
    }

    fn must_reopen(&self, earlier: &OpenFile, text: &Text) -> bool {
        self.spec.diagnostics == Diagnostics::Reopen
            && (earlier.stale || !self.rules.is_simple_change(earlier.document.text.as_str(), text.as_str()))
    }

    fn notify_opened(&self, document: &Document) {
        let Document { path, version, .. } = document;
        let language_id = match CATALOGUE.language_of(path) {
            Some((_, id)) => id.to_owned(),
            None => path.extension().unwrap_or_default().to_string_lossy().to_lowercase(),
        };
        let text_document = TextDocumentItem {
            uri: wire::uri(path),
            language_id,
            version: *version,
            text: document.text_for_server(),
        };
        self.channel.notify::<DidOpenTextDocument>(DidOpenTextDocumentParams { text_document });
    }

    fn notify_changed(&self, document: &Document) {
        let Document { path, text, version, .. } = document;
        let whole = TextDocumentContentChangeEvent {
            range: None,
            range_length: None,
            text: document.text_for_server(),
        };
        let mut params = to_json(DidChangeTextDocumentParams {
            text_document: VersionedTextDocumentIdentifier { uri: wire::uri(path), version: *version },
            content_changes: vec![whole],
        });
        crate::config::options::merge(&mut params, &self.spec.change_params);
        self.channel.connection.notify(DidChangeTextDocument::METHOD, params);

        // Some servers push only on a save. They may then read the disk, so it must be true.
        let pushes = matches!(self.spec.diagnostics, Diagnostics::Auto | Diagnostics::Push);
        if pushes
            && self.channel.state.peek(|state| state.wants_saves())
            && Text::read(path).is_ok_and(|saved| saved == **text)
        {
            self.channel.notify::<DidSaveTextDocument>(DidSaveTextDocumentParams {
                text_document: wire::identifier(path),
                text: Some(document.text_for_server()),
            });
        }
    }

    fn notify_closed(&self, path: &Path) {
        self.channel.notify::<DidCloseTextDocument>(DidCloseTextDocumentParams {
            text_document: wire::identifier(path),
        });
        self.channel.state.update(|state| state.pushes.remove(path));
    }

    fn make_room(&mut self) {
        loop {
            let bytes: usize = self.open.values().map(|open| open.document.text.as_str().len()).sum();
            if self.open.len() < MAX_OPEN && bytes <= MAX_OPEN_BYTES {
                return;
            }
            let (held, free): (Vec<_>, Vec<_>) = self.open.values().partition(|open| open.is_held());
            let Some(oldest) = free.iter().min_by_key(|open| open.last_used) else { return };
            let path = oldest.document.path.clone();
            // Closing it may mean opening all the held ones again, which has to be worth as many closings.
            if free.len() < held.len() && self.rules.leans_on_open_files(&path) {
                return;
            }
            self.close(&path);
        }
    }

    /// Open files that differ from the disk though no watch said so. It compares those outside every
    /// watch and `focus`, or else `all`.
    pub fn unwatched_changes(&mut self, focus: Option<&Path>, all: bool) -> Vec<(PathBuf, Change)> {
        let mut changes = Vec::new();
        for (path, open) in &mut self.open {
            let is_focus = focus.is_some_and(|focus| focus.as_os_str() == path.as_os_str());
            if open.watched && !is_focus && !all {
                continue;
            }
            let stamp = Stamp::settled(path);
            if stamp.is_some() && stamp == open.stamp {
                continue;
            }
            if Text::read(path).is_ok_and(|text| text == *open.document.text) {
                open.stamp = stamp;
            } else {
                open.stamp = None;
                changes.push((path.clone(), if path.exists() { Change::Changed } else { Change::Deleted }));
            }
        }
        changes
    }
}
