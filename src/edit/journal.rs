//! The record from which an interrupted edit is undone: a line of JSON, then the files' bytes.

use std::io;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::node::{Difference, Node};
use crate::workspace::store;

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
pub struct Journal {
    version: u32,
    pub id: String,
    pub differences: Vec<Difference>,
    /// Of each file's bytes, before and then after, in order.
    lengths: Vec<usize>,
}

impl Journal {
    pub fn new(differences: Vec<Difference>) -> Journal {
        let mut journal = Journal {
            version: VERSION,
            id: std::process::id().to_string(),
            differences,
            lengths: Vec::new(),
        };
        journal.lengths = journal.contents().map(<[u8]>::len).collect();
        journal
    }

    fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.differences.iter().flat_map(|each| [&each.before, &each.after]).filter_map(Node::bytes)
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(self)?;
        bytes.push(b'\n');
        self.contents().for_each(|content| bytes.extend(content));
        store::replace(path, &bytes, 0o600)
    }

    pub fn read(path: &Path) -> io::Result<Journal> {
        let stored = std::fs::read(path)?;
        let cut_short = || io::Error::other("it is cut short");
        let (header, mut rest) = stored.split_at(memchr::memchr(b'\n', &stored).ok_or_else(cut_short)? + 1);
        let mut journal: Journal = serde_json::from_slice(header)?;
        if journal.version != VERSION {
            return Err(io::Error::other("a newer lspipe wrote it"));
        }
        let mut lengths = journal.lengths.iter();
        for node in journal.differences.iter_mut().flat_map(|each| [&mut each.before, &mut each.after]) {
            if let Node::File { bytes, .. } = node {
                *bytes = Arc::new(
                    lengths
                        .next()
                        .and_then(|length| rest.split_off(..*length))
                        .ok_or_else(cut_short)?
                        .to_vec(),
                );
            }
        }
        Ok(journal)
    }
}
