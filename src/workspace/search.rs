//! Reading many files for what they mention.

use std::num::NonZero;
use std::path::{Path, PathBuf};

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
