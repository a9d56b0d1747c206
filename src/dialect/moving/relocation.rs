//! A move that has not happened yet: where each path will be, and the texts that may name it.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::config::catalogue::CATALOGUE;
use crate::dialect::syntax::Source;
use crate::workspace::paths::rebased;
use crate::workspace::words::is_mentioned;
use crate::workspace::{Workspace, search};

pub struct Relocation<'a> {
    pub workspace: &'a Workspace,
    pub from: &'a Path,
    pub to: &'a Path,
    /// What else moves, and where to.
    pub companions: Vec<(PathBuf, PathBuf)>,
    /// The text files that move, and those that mention what moves. Sorted.
    pub sources: Vec<Arc<Source>>,
}

impl Relocation<'_> {
    pub fn pairs(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let companions = self.companions.iter().map(|(from, to)| (from.as_path(), to.as_path()));
        [(self.from, self.to)].into_iter().chain(companions)
    }

    pub fn moves(&self, path: &Path) -> bool {
        self.pairs().any(|(from, _)| path.starts_with(from))
    }

    pub fn destination(&self, path: &Path) -> PathBuf {
        self.pairs().find_map(|(from, to)| moved(path, from, to)).unwrap_or_else(|| path.to_owned())
    }

    /// The destination of a path that exists.
    pub fn follow(&self, path: &Path) -> Option<PathBuf> {
        if path.exists() { Some(self.destination(path)) } else { None }
    }

    /// The folder that a file will be in.
    pub fn folder_after(&self, file: &Path) -> PathBuf {
        let mut folder = self.destination(file);
        folder.pop();
        folder
    }

    pub fn will_exist(&self, path: &Path) -> bool {
        match self.pairs().find_map(|(from, to)| moved(path, to, from)) {
            Some(origin) => origin.exists(),
            None => path.exists() && !self.moves(path),
        }
    }

    /// The folders of the workspace that hold a path, the nearest first.
    pub fn folders_above<'p>(&'p self, path: &'p Path) -> impl Iterator<Item = &'p Path> {
        path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.workspace.root))
    }

    pub fn sources_of<'s>(&'s self, family: &'s str) -> impl Iterator<Item = &'s Arc<Source>> {
        self.sources.iter().filter(move |source| CATALOGUE.family_of(&source.path) == Some(family))
    }

    /// Any text file, whether or not it is among `sources`.
    pub fn read(&self, file: &Path) -> Option<Arc<Source>> {
        match self.sources.binary_search_by(|source| (*source.path).cmp(file)) {
            Ok(index) => Some(self.sources[index].clone()),
            Err(_) => self.read_all(&[file.to_owned()], |_| true).pop(),
        }
    }

    /// The files right inside a folder that have this extension.
    pub fn read_folder(&self, folder: &Path, extension: &str) -> Vec<Arc<Source>> {
        let is_wanted = |file: &Path| {
            file.parent() == Some(folder) && file.extension().is_some_and(|own| own == extension)
        };
        self.read_all(&self.workspace.sources(is_wanted), |_| true)
    }

    /// The files of a family that mention a name.
    pub fn search(&self, family: &str, name: &str) -> Vec<Arc<Source>> {
        let mut files = self.workspace.may_mention(name);
        files.retain(|file| CATALOGUE.family_of(file) == Some(family));
        self.read_all(&files, |text| is_mentioned(text, name))
    }

    /// The text files that can name the folder of what moves: those in it, and those that spell its name
    /// or that of a folder above which the move leaves.
    pub fn near_folder(&self) -> Vec<Arc<Source>> {
        let Some(folder) = self.from.parent() else { return Vec::new() };
        let mut files = self.workspace.sources(|file| file.parent() == Some(folder));
        let is_left = |each: &&Path| *each == folder || !self.to.starts_with(each);
        for named in self.folders_above(self.from).filter(is_left).filter(|each| *each != self.workspace.root)
        {
            files.extend(self.workspace.may_mention(&stem(named)));
        }
        files.retain(|file| !file.is_symlink());
        files.sort_unstable();
        files.dedup();
        self.read_all(&files, |_| true)
    }

    fn read_all(&self, files: &[PathBuf], keep: impl Fn(&str) -> bool + Sync) -> Vec<Arc<Source>> {
        search::scan(files, |path, text| {
            if keep(text.as_str()) { Some(Arc::new(Source::new(path.into(), Arc::new(text)))) } else { None }
        })
    }
}

fn moved(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    if path.starts_with(from) { Some(rebased(path, from, to)) } else { None }
}

/// The way from a folder to `target`, which is empty if they are the same.
pub fn path_from(folder: &Path, target: &Path) -> String {
    let shared = target.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(target.components().skip(shared)).collect::<PathBuf>().to_string_lossy().into_owned()
}

/// A file's name up to its first extension.
pub fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').find(|part| !part.is_empty()).unwrap_or_default().to_owned()
}
