//! The text that a server has been given, and what we remember while that text stands.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::notification::{self, Notification as _};
use serde_json::{Value, json};

use super::answer::Diagnostic;
use super::connection::Connection;
use super::diagnostics::Check;
use super::framing::Payload;
use super::scope::Projects;
use crate::cache::BoundedCache;
use crate::config::catalogue::{CATALOGUE, Diagnostics, Ready, ServerSpec};
use crate::workspace::paths::to_uri;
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
    pub(super) version: i64,
    held: Arc<()>,
}

impl Document {
    pub(super) fn identifier(&self) -> Value {
        json!({ "uri": to_uri(&self.path) })
    }
}

pub struct Open {
    pub document: Document,
    stamp: Option<Stamp>,
    /// Whether the workspace would tell us of a change to it.
    covered: bool,
    last_used: u64,
    /// It was sent while the project loaded, or other files have changed since, so its push may not hold.
    pub stale: bool,
    /// The server's count of pushes when it was sent.
    pub pushes_before: u64,
    /// Whether no earlier version was still waiting for its push, so that one without a version is for this one.
    pub in_step: bool,
}

pub struct Documents {
    connection: Connection,
    spec: &'static ServerSpec,
    pub open: HashMap<PathBuf, Open>,
    /// Counts versions and uses alike. No version repeats, so a late push can never pass for a current one.
    clock: i64,
    /// Changed files that must be parsed before the server's index holds them.
    pub unparsed: BTreeSet<PathBuf>,
    /// Replies by question, valid while `era` lasts.
    pub replies: BoundedCache<String, Arc<Payload>>,
    pub era: u64,
    /// Diagnostics by question. They outlast the opening and closing of files, until some text changes.
    pub reports: BoundedCache<Stamp, Vec<Diagnostic>, { 4 << 20 }>,
    /// Files that are not open, but that replies have pointed into.
    pub closed_texts: BoundedCache<PathBuf, Arc<Text>>,
    /// Files that stay open because the server might take their new text on disk for the old.
    pub pinned: HashMap<PathBuf, Document>,
    /// Deleted files, which an index may go on listing.
    pub deleted: BTreeSet<PathBuf>,
    pub projects: Projects,
    pub check: Check,
}

impl Documents {
    pub fn new(connection: Connection, known: &'static ServerSpec) -> Documents {
        let (open, unparsed, replies, reports, closed_texts, pinned, deleted, projects, check) =
            Default::default();
        Documents {
            connection,
            spec: known,
            open,
            clock: 0,
            unparsed,
            replies,
            era: 0,
            reports,
            closed_texts,
            pinned,
            deleted,
            projects,
            check,
        }
    }

    pub fn get(&mut self, path: &Path) -> Option<Document> {
        self.clock += 1;
        let open = self.open.get_mut(path)?;
        open.last_used = self.clock as u64;
        Some(open.document.clone())
    }

    /// Call whenever the server's view may have changed.
    pub fn forget_replies(&mut self) {
        self.replies = BoundedCache::default();
        self.era += 1;
    }

    /// Opens `path` with this text, or sends it as the next version.
    pub fn send(&mut self, path: &Path, text: Arc<Text>, covered: bool) -> Document {
        self.forget_replies();
        self.clock += 1;
        let earlier = self.open.remove(path);
        let (pushes_before, in_step, wants_save, is_early) = self.connection.state.peek(|state| {
            let answered = |earlier: &Open| {
                state.pushes.get(path).is_some_and(|push| push.number > earlier.pushes_before)
            };
            (
                state.push_count,
                earlier.as_ref().is_none_or(answered),
                state.wants_saves(),
                matches!(self.spec.ready, Ready::AfterProgress | Ready::AfterMessage(_)) && !state.milestone,
            )
        });
        let (uri, version) = (to_uri(path), self.clock);
        let reparse =
            |earlier: &Open| earlier.stale || !keeps_includes(earlier.document.text.as_str(), text.as_str());
        let reopens = self.spec.diagnostics == Diagnostics::Reopen;
        if earlier.as_ref().is_some_and(|earlier| !(reopens && reparse(earlier))) {
            let mut params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "text": text.as_str() }] });
            if reopens {
                params["wantDiagnostics"] = true.into();
            }
            self.connection.notify(notification::DidChangeTextDocument::METHOD, params);
            // A server may read the disk on hearing of a save.
            let is_saved = || Text::read(path).is_ok_and(|saved| saved == *text);
            if wants_save
                && matches!(self.spec.diagnostics, Diagnostics::Auto | Diagnostics::Push)
                && is_saved()
            {
                self.connection.notify(
                    notification::DidSaveTextDocument::METHOD,
                    json!({ "textDocument": { "uri": uri }, "text": text.as_str() }),
                );
            }
        } else {
            match earlier {
                Some(_) => self.notify_closed(path),
                None => self.make_room(),
            }
            let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            let language = CATALOGUE.language_of(path).map_or(extension.as_str(), |(_, id)| id);
            let item =
                json!({ "uri": uri, "languageId": language, "version": version, "text": text.as_str() });
            self.connection
                .notify(notification::DidOpenTextDocument::METHOD, json!({ "textDocument": item }));
        }
        let held = earlier.map(|earlier| earlier.document.held).unwrap_or_default();
        let document = Document { path: path.into(), text, version, held };
        let open = Open {
            document: document.clone(),
            stamp: None,
            covered,
            last_used: version as u64,
            stale: is_early,
            pushes_before,
            in_step,
        };
        self.open.insert(path.to_owned(), open);
        document
    }

    /// Sends an open file's text again, to draw a new push.
    pub fn resend(&mut self, path: &Path) -> Option<Document> {
        let open = self.open.get(path)?;
        Some(self.send(path, open.document.text.clone(), open.covered))
    }

    pub fn close(&mut self, path: &Path) {
        if self.open.remove(path).is_some() {
            self.forget_replies();
            self.projects.revealed.clear();
            self.notify_closed(path);
        }
    }

    fn notify_closed(&self, path: &Path) {
        self.connection.notify(
            notification::DidCloseTextDocument::METHOD,
            json!({ "textDocument": { "uri": to_uri(path) } }),
        );
        if self.spec.diagnostics != Diagnostics::Flycheck {
            self.connection.state.peek(|state| state.pushes.remove(path));
        }
    }

    fn make_room(&mut self) {
        let mut bytes: usize = self.open.values().map(|open| open.document.text.as_str().len()).sum();
        while self.open.len() >= MAX_OPEN || bytes > MAX_OPEN_BYTES {
            let free = self.open.values().filter(|open| Arc::strong_count(&open.document.held) == 1);
            let Some(oldest) = free.min_by_key(|open| open.last_used).map(|open| open.document.clone())
            else {
                break;
            };
            bytes -= oldest.text.as_str().len();
            self.close(&oldest.path);
        }
    }

    /// Open files that differ from the disk though no watch said so: those outside every watch, `focus`, or `all`.
    pub fn unseen_changes(&mut self, focus: Option<&Path>, all: bool) -> Vec<(PathBuf, Change)> {
        let suspects = self.open.iter_mut().filter(|(path, open)| {
            all || !open.covered || focus.is_some_and(|focus| focus.as_os_str() == path.as_os_str())
        });
        let changed = suspects.filter_map(|(path, open)| {
            let stamp = Stamp::settled(path);
            if stamp.is_some() && stamp == open.stamp {
                return None;
            }
            let same = Text::read(path).is_ok_and(|text| text == *open.document.text);
            open.stamp = stamp.filter(|_| same);
            (!same).then(|| (path.clone(), if path.exists() { Change::Changed } else { Change::Deleted }))
        });
        changed.collect()
    }
}

/// Whether the texts differ, but only below their last `#include` and in no directive.
/// The headers that clangd has parsed then still hold, and its first push is final.
fn keeps_includes(old: &str, new: &str) -> bool {
    let start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let (old_rest, new_rest) = (&old.as_bytes()[start..], &new.as_bytes()[start..]);
    let end = old_rest.iter().rev().zip(new_rest.iter().rev()).take_while(|(a, b)| a == b).count();
    let past_includes = |text: &str| {
        let line_start =
            text.as_bytes()[..start].iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let directives = text[line_start..]
            .lines()
            .enumerate()
            .filter_map(|(number, line)| Some((number, line.trim_start().strip_prefix('#')?)));
        directives.into_iter().all(|(number, directive)| {
            number > 0 && !["include", "import"].iter().any(|word| directive.trim_start().starts_with(word))
        })
    };
    old != new
        && [old_rest, new_rest].iter().all(|rest| !rest[..rest.len() - end].contains(&b'#'))
        && past_includes(old)
        && past_includes(new)
}
