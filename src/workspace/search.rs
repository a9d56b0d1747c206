//! Listing files, and reading many for what they mention.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use super::paths;
use super::text::Text;
use crate::wait::in_parallel;

/// Fewer files than this are not worth another thread.
const SHARE: usize = 128;

/// What `look` finds in each readable file, in order.
pub fn scan<R: Send>(files: &[PathBuf], look: impl Fn(&Path, Text) -> Option<R> + Sync) -> Vec<R> {
    for_each_file(files, |path| look(path, Text::read(path).ok()?))
}

/// What `look` gives for each file, in order. Many files are shared among the processors.
pub fn for_each_file<R: Send>(files: &[PathBuf], look: impl Fn(&Path) -> Option<R> + Sync) -> Vec<R> {
    let threads =
        if files.len() > SHARE { std::thread::available_parallelism().map_or(1, NonZero::get) } else { 1 };
    let shares: Vec<_> = files.chunks(files.len().div_ceil(threads).max(SHARE)).collect();
    let found = in_parallel(&shares, |share| share.iter().filter_map(|path| look(path)).collect::<Vec<_>>());
    found.into_iter().flatten().collect()
}

/// For a place that no workspace lists: the file itself, or the folder's files. Those leave out what is
/// hidden or what its own ignore files list, and installed packages and caches.
pub fn files_at(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let is_own = |entry: &ignore::DirEntry| {
        let has = |name: &str| entry.path().join(name).exists();
        entry.file_type().is_none_or(|kind| !kind.is_dir())
            || !(has("CACHEDIR.TAG") || paths::holds_packages(entry.file_name(), has))
    };
    let walk = ignore::WalkBuilder::new(path).parents(false).filter_entry(is_own).build();
    walk.flatten().map(ignore::DirEntry::into_path).filter(|file| file.is_file()).collect()
}
