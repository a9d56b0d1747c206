//! Symlinks, by which code can reach a file under another name.
//!
//! No server can be shown that a link leads elsewhere. So in another state a link stands for copies of
//! the files that it leads to there, and a change to it is a change to those.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::dialect::Contents;
use crate::workspace::paths::{below, rebased, resolved};
use crate::workspace::search::files_at;
use crate::workspace::versions::{WrittenLinks, on_disk};
use crate::workspace::{Workspace, paths};

/// The kernel follows no more in one path.
const MAX_HOPS: usize = 40;

/// The symlinks among the sources, each with where it leads.
pub struct Links(Vec<(PathBuf, PathBuf)>);

impl Links {
    pub fn of(workspace: &Workspace) -> Links {
        let mut links: Vec<_> =
            workspace.links().into_iter().map(|link| (paths::real(&link), link)).collect();
        // One that leads to a folder above itself would give every file there an alias.
        links.retain(|(target, link)| !link.starts_with(target));
        Links(links)
    }

    /// The other paths by which a file can be imported. An alias has none itself.
    pub fn aliases_of(&self, file: &Path) -> Vec<PathBuf> {
        if self.0.iter().any(|(_, link)| file.starts_with(link)) {
            return Vec::new();
        }
        let leading_there = self.0.iter().filter(|(target, _)| file.starts_with(target));
        leading_there.map(|(target, link)| rebased(file, target, link)).collect()
    }
}

/// The workspace's links as they are written now.
pub fn written(workspace: &Workspace) -> WrittenLinks {
    workspace.links().into_iter().map(|link| (link.clone(), link.read_link().ok())).collect()
}

/// The links that lead elsewhere in another state than on disk, each with where it leads there.
/// One that is no link there leads to itself.
pub struct Detours(Vec<(PathBuf, PathBuf)>);

impl Detours {
    /// `other` has the links that are written otherwise in that state.
    pub fn of(workspace: &Workspace, other: &WrittenLinks) -> Detours {
        if other.is_empty() {
            return Detours(Vec::new());
        }
        let links: BTreeSet<_> = workspace.links().into_iter().chain(other.keys().cloned()).collect();
        let mut detours: Vec<_> = links.into_iter().map(|link| (link.clone(), follow(link, other))).collect();
        detours.retain(|(link, target)| *target != follow(link.clone(), &WrittenLinks::new()));
        detours.retain(|(link, target)| !is_furnishing(workspace, link, link == target));
        Detours(detours)
    }

    pub fn cover(&self, path: &Path) -> bool {
        self.0.iter().any(|(link, _)| path.starts_with(link))
    }

    pub fn lead_to(&self, path: &Path) -> bool {
        self.0.iter().any(|(_, target)| path.starts_with(target))
    }

    /// The files that the disk has at these links.
    pub fn present_files(&self) -> Vec<PathBuf> {
        self.0.iter().flat_map(|(link, _)| files_behind(link)).collect()
    }

    /// What the other state has at these links, for those paths that `choose` keeps.
    /// `state` is laid over the disk to give its files.
    pub fn contents<E>(
        &self,
        state: &Contents,
        choose: impl FnOnce(Vec<PathBuf>) -> Result<Vec<PathBuf>, E>,
    ) -> Result<Contents, E> {
        if self.0.is_empty() {
            return Ok(Contents::new());
        }
        let mut aliases: BTreeSet<_> = self.present_files().into_iter().collect();
        for (link, target) in
            self.0.iter().filter(|(link, target)| !link.with_file_name("").starts_with(target))
        {
            let files =
                files_behind(target).into_iter().chain(below(state, target).map(|(file, _)| file.clone()));
            aliases.extend(files.map(|file| rebased(&file, target, link)));
        }
        let mut contents = Contents::new();
        for alias in choose(Vec::from_iter(aliases))? {
            let Some((link, target)) = self.0.iter().find(|(link, _)| alias.starts_with(link)) else {
                continue;
            };
            let file = rebased(&alias, link, target);
            let version = match state.get(&file) {
                Some(version) => version.clone(),
                None if self.cover(&file) => None,
                None => on_disk(&file),
            };
            contents.insert(alias, version);
        }
        Ok(contents)
    }
}

/// Whether all states see a link as the disk has it, as they do installed packages and ignored files.
/// That holds for a link to packages, and for one that only adds a folder without sources.
fn is_furnishing(workspace: &Workspace, link: &Path, is_added: bool) -> bool {
    let holds_sources = || !workspace.with_tree(|tree| tree.sources(&paths::real(link), |_| true)).is_empty();
    paths::holds_packages(link.file_name().unwrap_or_default(), |name| link.join(name).exists())
        || (is_added && link.is_dir() && !holds_sources())
}

/// None for a link that leads to a folder above itself.
fn files_behind(path: &Path) -> Vec<PathBuf> {
    if path.with_file_name("").starts_with(paths::real(path)) { Vec::new() } else { files_at(path) }
}

/// Where a path leads if some links are written as in `other`.
fn follow(mut path: PathBuf, other: &WrittenLinks) -> PathBuf {
    let written = |part: &Path| other.get(part).cloned().unwrap_or_else(|| part.read_link().ok());
    for _ in 0..MAX_HOPS {
        let links = path.ancestors().filter_map(|part| Some((part, written(part)?)));
        let Some((outermost, target)) = links.last() else { break };
        path = rebased(&path, outermost, &resolved(&outermost.with_file_name(""), target));
    }
    path
}
