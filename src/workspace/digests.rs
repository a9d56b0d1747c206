//! Something worked out from each source file, and kept until that file changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::changes::Changes;
use super::search::for_each_file;
use crate::wait::lock;

/// Files, each with its digest, in the order in which they were listed.
pub type Digested<T> = Arc<Vec<(Arc<Path>, T)>>;

pub struct Digests<T> {
    changes: Arc<Mutex<Changes>>,
    known: Mutex<Option<Digested<T>>>,
}

impl<T: Clone + Send + Sync> Digests<T> {
    pub fn new(changes: Arc<Mutex<Changes>>) -> Digests<T> {
        Digests { changes, known: Mutex::default() }
    }

    /// `list` and `digest` run only if something has changed, and must be the same for each call.
    pub fn get(
        &self,
        list: impl FnOnce() -> Vec<PathBuf>,
        digest: impl Fn(&Path) -> T + Sync,
    ) -> Digested<T> {
        let mut known = lock(&self.known);
        let changes = std::mem::take(&mut lock(&self.changes).0);
        if let Some(all) = &*known
            && changes.is_empty()
        {
            return all.clone();
        }
        let earlier = known.take().unwrap_or_default();
        let earlier: HashMap<_, _> = earlier.iter().map(|entry| (entry.0.as_os_str(), entry)).collect();
        let all = for_each_file(&list(), |file| match earlier.get(file.as_os_str()) {
            Some(entry) if !file.ancestors().any(|path| changes.contains_key(path)) => Some((*entry).clone()),
            _ => Some((file.into(), digest(file))),
        });
        known.insert(Arc::new(all)).clone()
    }
}
