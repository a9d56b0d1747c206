//! What a server has answered, kept for as long as it would answer the same.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use super::answer::{Diagnostic, Severity, Symbol};
use crate::cache::BoundedCache;
use crate::rpc::Payload;
use crate::workspace::text::Text;

/// What an answer depended on: a count of our changes to the server's view,
/// and of its own requests to refresh.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Era {
    pub changes: u64,
    pub refreshes: u64,
}

#[derive(Default)]
pub struct AnswerCache {
    /// By method and parameters. Opening or closing a file ends their era.
    pub replies: ForOneEra<String, Arc<Payload>, { 1 << 20 }>,
    /// By file and mildest severity. Only a change to some text ends their era.
    pub diagnostics: ForOneEra<(PathBuf, Severity), Vec<Diagnostic>, { 4 << 20 }>,
    /// By the document's version, since an outline follows from that alone.
    pub outlines: BoundedCache<i32, Vec<Symbol>>,
    /// Files that are not open, but that replies have pointed into. Each is dropped when it changes.
    pub closed_texts: BoundedCache<PathBuf, Arc<Text>>,
}

pub struct ForOneEra<K, V, const CAPACITY: usize> {
    era: Era,
    entries: BoundedCache<K, V, CAPACITY>,
}

impl<K, V, const CAPACITY: usize> Default for ForOneEra<K, V, CAPACITY> {
    fn default() -> Self {
        ForOneEra { era: Era::default(), entries: BoundedCache::default() }
    }
}

impl<K: Eq + Hash, V: Clone, const CAPACITY: usize> ForOneEra<K, V, CAPACITY> {
    pub fn get(&self, now: Era, key: &K) -> Option<V> {
        if self.era == now { self.entries.get(key) } else { None }
    }

    /// `asked` is the era in which the question was sent,
    /// so that an answer from across a change is never found.
    pub fn keep(&mut self, asked: Era, key: K, value: &V, bytes: usize) {
        if asked > self.era {
            *self = ForOneEra { era: asked, entries: BoundedCache::default() };
        }
        if asked == self.era {
            self.entries.keep(key, value, bytes);
        }
    }
}
