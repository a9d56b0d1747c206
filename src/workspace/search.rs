//! Reading many files for what they mention.

use std::num::NonZero;
use std::path::{Path, PathBuf};

use super::text::Text;
use super::words::is_mentioned;
use crate::wait::in_parallel;

/// Fewer files than this are not worth another thread.
const SHARE: usize = 128;

/// What `look` finds in each readable file, in order.
pub fn scan<R: Send>(files: &[PathBuf], look: impl Fn(&Path, Text) -> Option<R> + Sync) -> Vec<R> {
    let threads =
        if files.len() > SHARE { std::thread::available_parallelism().map_or(1, NonZero::get) } else { 1 };
    let shares: Vec<_> = files.chunks(files.len().div_ceil(threads).max(SHARE)).collect();
    let found = in_parallel(&shares, |share| {
        share.iter().filter_map(|path| look(path, Text::read(path).ok()?)).collect::<Vec<_>>()
    });
    found.into_iter().flatten().collect()
}

pub fn mentioning(files: &[PathBuf], name: &str) -> Vec<PathBuf> {
    scan(files, |path, text| if is_mentioned(text.as_str(), name) { Some(path.to_owned()) } else { None })
}
