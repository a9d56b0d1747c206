//! What has happened to files since somebody last looked.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Numbered as LSP's `FileChangeType`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Created = 1,
    Changed = 2,
    Deleted = 3,
}

/// The net change of each path. A folder is listed only if its files are not.
#[derive(Clone, Debug, Default)]
pub struct Changes(pub BTreeMap<PathBuf, Change>);

impl Changes {
    pub fn add(&mut self, path: PathBuf, change: Change) {
        let net = match (self.0.get(&path), change) {
            (Some(Change::Created), Change::Changed) => Change::Created,
            (Some(Change::Deleted), Change::Created) => Change::Changed,
            _ => change,
        };
        self.0.insert(path, net);
    }
}
