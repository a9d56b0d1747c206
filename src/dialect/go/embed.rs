//! `//go:embed` takes in files by patterns, and a package does not build if one of those matches nothing.

use std::path::Path;

use globset::GlobMatcher;

use crate::config::marker::glob;
use crate::workspace::search;

/// The files and folders that one source takes in.
pub struct Embeddings(Vec<GlobMatcher>);

impl Embeddings {
    /// Whether such a file can have any.
    pub fn may_be_in(file: &Path) -> bool {
        file.extension().is_some_and(|own| own == "go")
    }

    pub fn of(text: &str) -> Embeddings {
        let lists = text.lines().filter_map(|line| line.trim_start().strip_prefix("//go:embed "));
        let patterns = lists.flat_map(str::split_whitespace);
        let patterns = patterns.map(|pattern| pattern.trim_matches(['"', '`']).trim_start_matches("all:"));
        Embeddings(patterns.filter_map(|pattern| Some(glob(pattern).ok()?.compile_matcher())).collect())
    }

    /// `source` is the file that they stand in.
    pub fn hold(&self, file: &Path, source: &Path) -> bool {
        let Ok(inner) = file.strip_prefix(source.with_file_name("")) else { return false };
        self.0.iter().any(|pattern| inner.ancestors().any(|part| pattern.is_match(part)))
    }
}

/// Whether a source in one of the folders from `root` down to the file embeds it.
pub(super) fn is_embedded(file: &Path, root: &Path) -> bool {
    let folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    let entries = folders.flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let sources: Vec<_> =
        entries.map(|entry| entry.path()).filter(|path| Embeddings::may_be_in(path)).collect();
    search::scan(&sources, |source, text| Some(Embeddings::of(text.as_str()).hold(file, source)))
        .contains(&true)
}
