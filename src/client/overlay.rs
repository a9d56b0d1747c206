//! Showing a server, for a while, text that is not on disk.

use std::path::PathBuf;
use std::sync::Arc;

use super::documents::Document;
use super::lease::Lease;
use super::server::Server;
use super::sync::{mark_dependents, pass_on};
use crate::config::catalogue::{ChangeDelivery, Diagnostics};
use crate::wait::{Access, lock};
use crate::workspace::text::Text;
use crate::workspace::tree::Change;

/// Text shown to a server in place of the disk's, until this is dropped.
pub struct Overlay<'a> {
    server: &'a Server,
    shown: Vec<Document>,
}

impl<'a> Overlay<'a> {
    pub fn show(lease: &Lease<'a>, texts: Vec<(PathBuf, Arc<Text>)>) -> Overlay<'a> {
        debug_assert!(
            texts.is_empty() || lease.access == Access::Exclusive,
            "other requests would see this text"
        );
        // Pyright checks a file's importers again when its text changes, but not when it is opened with
        // another text. Opening costs nothing where diagnostics are only sent on request.
        let mut opened = Vec::new();
        if lease.server.spec.diagnostics == Diagnostics::Pull {
            opened.extend(texts.iter().filter_map(|(path, _)| lease.open(path).ok()));
        }
        Overlay { server: lease.server, shown: send(lease.server, texts) }
    }
}

fn send(server: &Server, mut texts: Vec<(PathBuf, Arc<Text>)>) -> Vec<Document> {
    let mut files = lock(&server.files);
    texts.sort_by_key(|(path, _)| !server.rules.is_included(path));
    let mut shown = Vec::new();
    for (path, text) in texts {
        files.note_text_change();
        server.rules.file_changed(&path, Change::Changed);
        shown.push(files.send(&path, text, server.workspace.covers(&path)));
        mark_dependents(server, &mut files, &path);
        if matches!(server.spec.changes, ChangeDelivery::Parse | ChangeDelivery::Ask) {
            files.unread.insert(path);
        }
    }
    shown
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        let mut on_disk = Vec::new();
        for Document { path, .. } in &self.shown {
            if let Ok(text) = Text::read(path) {
                on_disk.push((path.to_path_buf(), Arc::new(text)));
                continue;
            }
            let mut files = lock(&self.server.files);
            files.note_text_change();
            self.server.rules.file_changed(path, Change::Deleted);
            mark_dependents(self.server, &mut files, path);
            pass_on(self.server, &mut files, path, None);
        }
        send(self.server, on_disk);
    }
}
