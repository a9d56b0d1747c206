//! Showing a server, for a while, text that is not on disk.

use std::path::PathBuf;
use std::sync::Arc;

use super::documents::Document;
use super::lease::Lease;
use super::server::Server;
use crate::cache::BoundedCache;
use crate::config::catalogue::ChangeDelivery;
use crate::wait::lock;
use crate::workspace::text::Text;

/// Text shown to a server in place of the disk's, until this is dropped.
pub struct Overlay<'a> {
    server: &'a Server,
    shown: Vec<Document>,
}

impl<'a> Lease<'a> {
    /// Needs an exclusive lease.
    pub fn overlay(&self, texts: impl IntoIterator<Item = (PathBuf, Arc<Text>)>) -> Overlay<'a> {
        Overlay { server: self.server, shown: show(self.server, texts.into_iter().collect()) }
    }
}

fn show(server: &Server, mut texts: Vec<(PathBuf, Arc<Text>)>) -> Vec<Document> {
    let mut documents = lock(&server.documents);
    if !texts.is_empty() {
        documents.reports = BoundedCache::default();
    }
    texts.sort_by_key(|(path, _)| !server.is_shared_text(path));
    let send = |(path, text): (PathBuf, _)| {
        if matches!(server.spec.changes, ChangeDelivery::Parse | ChangeDelivery::Ask) {
            documents.unparsed.insert(path.clone());
        }
        let document = documents.send(&path, text, server.workspace.covers(&path));
        server.mark_dependents(&mut documents, &path);
        document
    };
    texts.into_iter().map(send).collect()
}

impl Overlay<'_> {
    /// Leaves the text with the server, because it is now on disk too.
    pub fn keep(mut self) {
        self.shown.clear();
    }
}

impl Drop for Overlay<'_> {
    fn drop(&mut self) {
        let mut on_disk = Vec::new();
        for path in self.shown.iter().map(|document| document.path.to_path_buf()) {
            match Text::read(&path) {
                Ok(text) => on_disk.push((path, Arc::new(text))),
                Err(_) => {
                    let mut documents = lock(&self.server.documents);
                    documents.reports = BoundedCache::default();
                    self.server.mark_dependents(&mut documents, &path);
                    self.server.pass_on(&mut documents, path, None, true);
                }
            }
        }
        show(self.server, on_disk);
    }
}
