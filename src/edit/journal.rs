//! The record from which an interrupted edit is undone: a line of JSON, then the files' bytes.
//! From version 2, one last byte says how far the edit has come.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::node::{Difference, Node};
use crate::workspace::store;

const VERSION: u32 = 2;

/// It is not flushed, so after a power cut it can lag behind the files.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(u8)]
pub enum Progress {
    /// No path has been touched.
    Staging = b'0',
    /// Any part may be on disk.
    Switching = b'1',
    Whole = b'2',
    /// Version 1 does not say.
    #[default]
    Unknown,
}

impl Progress {
    /// Overwrites the last byte of the journal at `path`, which needs no room on the disk.
    pub fn record(self, path: &Path) -> io::Result<()> {
        let mut file = std::fs::File::options().write(true).open(path)?;
        file.seek(SeekFrom::End(-1))?;
        file.write_all(&[self as u8])
    }
}

#[derive(Deserialize, Serialize)]
pub struct Journal {
    version: u32,
    pub id: String,
    pub differences: Vec<Difference>,
    /// Of each file's bytes, before and then after, in order.
    lengths: Vec<usize>,
    /// As it was when the journal was read.
    #[serde(skip)]
    pub progress: Progress,
}

impl Journal {
    pub fn new(differences: Vec<Difference>) -> Journal {
        let mut journal = Journal {
            version: VERSION,
            id: std::process::id().to_string(),
            differences,
            lengths: Vec::new(),
            progress: Progress::Staging,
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
        for content in self.contents() {
            bytes.extend(content);
        }
        bytes.push(self.progress as u8);
        store::replace(path, &bytes, 0o600)
    }

    pub fn read(path: &Path) -> io::Result<Journal> {
        let stored = std::fs::read(path)?;
        let cut_short = || io::Error::other("it is cut short");
        let (header, mut rest) = stored.split_at(memchr::memchr(b'\n', &stored).ok_or_else(cut_short)? + 1);
        let mut journal: Journal = serde_json::from_slice(header)?;
        if journal.version > VERSION {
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
        if journal.version > 1 {
            let known = [Progress::Staging, Progress::Switching, Progress::Whole];
            journal.progress = known.into_iter().find(|each| rest == [*each as u8]).ok_or_else(cut_short)?;
        }
        Ok(journal)
    }
}
