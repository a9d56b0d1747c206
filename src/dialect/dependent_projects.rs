//! The workspace's other projects that use this server's project, but have servers of their own.

use std::path::{Path, PathBuf};

use super::server::LanguageServer;
use crate::wait::lock;
use crate::workspace::search;
use crate::workspace::text::Text;
use crate::workspace::words::is_mentioned;

/// What other projects may call the one with this manifest: its folder, and the name that it declares.
pub(super) fn names_of(folder: &Path, manifest: &Text) -> Vec<String> {
    let declared = manifest.as_str().lines().find_map(|line| match line.strip_prefix("module ") {
        Some(module) => Some(module.trim()),
        None => line.strip_prefix("name")?.split(['"', '\'']).nth(1),
    });
    folder.file_name().and_then(|name| name.to_str()).into_iter().chain(declared).map(str::to_owned).collect()
}

impl LanguageServer<'_> {
    /// Each with its folder.
    pub(super) fn manifests(&self) -> Vec<(PathBuf, Text)> {
        let files = self.workspace().sources(|path| self.launch().is_manifest(path));
        search::scan(&files, |path, text| Some((path.parent()?.to_owned(), text)))
    }

    /// Whether code may qualify a symbol of this server's projects with `word`.
    pub fn has_project_named(&self, word: &str) -> bool {
        let mut names = self.manifests().into_iter().flat_map(|(folder, text)| names_of(&folder, &text));
        names.any(|name| name.replace('-', "_") == word)
    }

    /// Their folders. One counts if its manifest names our project, or a project that ours names.
    pub(super) fn siblings(&self) -> Vec<PathBuf> {
        let generation = self.lease.generation();
        if let Some((_, known)) =
            lock(&self.running.dependent_projects).as_ref().filter(|(at, _)| *at == generation)
        {
            return known.clone();
        }
        let dialect = self.launch().config.spec.dialect.as_deref().unwrap_or_default();
        let root = &self.launch().root;
        // Go and Cargo leave out a nested project unless a workspace lists it.
        let stops_at_nested = ["gopls", "rust-analyzer"].contains(&dialect)
            && !self.launch().config.workspace_roots.iter().any(|marker| marker.is_in(root));
        let manifests =
            if ["typescript", "tsserver"].contains(&dialect) { Vec::new() } else { self.manifests() };
        let (ours, others): (Vec<_>, Vec<_>) = manifests
            .iter()
            .partition(|(folder, _)| folder == root || (folder.starts_with(root) && !stops_at_nested));
        let names = |user: &Text, (folder, text): &(PathBuf, Text)| {
            names_of(folder, text).iter().any(|name| is_mentioned(user.as_str(), name))
        };
        let used = others.iter().filter(|other| ours.iter().any(|(_, own)| names(own, other)));
        let seen: Vec<_> = ours.iter().chain(used).collect();
        let is_user = |(folder, text): &&&(PathBuf, Text)| {
            seen.iter().all(|(own, _)| own != folder) && seen.iter().any(|project| names(text, project))
        };
        let found: Vec<_> = others.iter().filter(is_user).map(|(folder, _)| folder.clone()).collect();
        lock(&self.running.dependent_projects).insert((generation, found)).1.clone()
    }
}
