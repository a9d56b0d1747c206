//! The names of a server's projects.

use std::path::{Path, PathBuf};

use super::server::LanguageServer;
use crate::workspace::search;
use crate::workspace::text::Text;

/// What other projects may call the one with this manifest: its folder, and the name that it declares.
fn names_of(folder: &Path, manifest: &Text) -> Vec<String> {
    let declared = manifest.as_str().lines().find_map(|line| match line.strip_prefix("module ") {
        Some(module) => Some(module.trim()),
        None => line.strip_prefix("name")?.split(['"', '\'']).nth(1),
    });
    folder.file_name().and_then(|name| name.to_str()).into_iter().chain(declared).map(str::to_owned).collect()
}

impl LanguageServer<'_> {
    /// Each with its folder.
    fn manifests(&self) -> Vec<(PathBuf, Text)> {
        let files = self.workspace().sources(|path| self.launch().is_manifest(path));
        search::scan(&files, |path, text| Some((path.parent()?.to_owned(), text)))
    }

    /// Whether code may qualify a symbol of this server's projects with `word`.
    pub fn has_project_named(&self, word: &str) -> bool {
        let mut names = self.manifests().into_iter().flat_map(|(folder, text)| names_of(&folder, &text));
        names.any(|name| name.replace('-', "_") == word)
    }
}
