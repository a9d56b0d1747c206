//! Something worked out from each source file, and kept until that file changes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::changes::{Change, Changes};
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
    /// A file that has since been ignored may still be there.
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
        if let Some(all) = &mut *known
            && let Some(edited) = edited_in_place(all, &changes)
        {
            let files: Vec<_> = edited.iter().map(|number| all[*number].0.to_path_buf()).collect();
            for (number, new) in edited.into_iter().zip(for_each_file(&files, |file| Some(digest(file)))) {
                Arc::make_mut(all)[number].1 = new;
            }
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

/// The numbers of the changed files, or `None` if the changes may alter which files there are.
fn edited_in_place<T>(all: &[(Arc<Path>, T)], changes: &BTreeMap<PathBuf, Change>) -> Option<Vec<usize>> {
    if changes.values().any(|change| *change != Change::Changed) {
        return None;
    }
    let changed: HashSet<_> = changes.keys().map(|path| path.as_os_str()).collect();
    let edited: Vec<_> =
        (0..all.len()).filter(|number| changed.contains(all[*number].0.as_os_str())).collect();
    if edited.len() == changed.len() { Some(edited) } else { None }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn digests_follow_their_files_and_an_edit_lists_nothing() {
        let mut random = fastrand::Rng::with_seed(3);
        let changes = Arc::<Mutex<Changes>>::default();
        let digests = Digests::new(changes.clone());
        let mut disk = BTreeMap::<PathBuf, u32>::new();
        digests.get(Vec::new, |_| 0);
        for _ in 0..500 {
            let mut only_edits = true;
            for _ in 0..random.usize(..3) {
                let file = PathBuf::from(format!("/src/{}", random.u8(..6)));
                let change = match (disk.contains_key(&file), random.u8(..4)) {
                    (true, 0) => Change::Deleted,
                    (true, _) => Change::Changed,
                    (false, _) => Change::Created,
                };
                match change {
                    Change::Deleted => disk.remove(&file),
                    _ => disk.insert(file.clone(), random.u32(..)),
                };
                only_edits &= change == Change::Changed;
                lock(&changes).add(file, change);
            }
            let has_listed = Cell::new(false);
            let list = || {
                has_listed.set(true);
                disk.keys().cloned().collect()
            };
            let all = digests.get(list, |file| disk[file]);
            let found: BTreeMap<_, _> =
                all.iter().map(|(file, digest)| (file.to_path_buf(), *digest)).collect();
            assert_eq!(found, disk);
            assert!(!(only_edits && has_listed.get()));
        }
    }
}
