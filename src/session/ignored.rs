//! Code that is not among the sources and still takes part in a build, such as generated types.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::dialect::dependencies_of;
use crate::dialect::syntax::Dependencies;
use crate::workspace::stamp::Stamp;
use crate::workspace::{Workspace, paths};

/// What the last listing found, so that the next one reads little.
#[derive(Default)]
pub struct IgnoredCode {
    files: HashMap<PathBuf, (Option<Stamp>, Dependencies)>,
    /// Ignored folders that held no code. They may be huge, and are passed over until an entry comes or goes.
    barren: HashMap<PathBuf, Stamp>,
}

impl IgnoredCode {
    /// The files that are no sources and pass `is_code`, outside packages, caches and other repositories.
    pub fn list(
        &mut self,
        workspace: &Workspace,
        is_code: impl Fn(&Path) -> bool,
    ) -> Vec<(PathBuf, Dependencies)> {
        let sources = workspace.sources(|_| true);
        let mut folders: HashSet<_> = sources.iter().filter_map(|file| file.parent()).collect();
        for folder in folders.clone() {
            folders.extend(folder.ancestors().take_while(|outer| outer.starts_with(&workspace.root)));
        }
        let sources: HashSet<_> = sources.iter().collect();
        let mut found = Vec::new();
        for entry in folders.iter().flat_map(|folder| entries(folder)) {
            match entry {
                Entry::File(file) if !sources.contains(&file) && is_code(&file) => found.push(file),
                Entry::Folder(folder) if !folders.contains(&*folder) => {
                    found.extend(self.code_below(folder, &is_code));
                }
                _ => {}
            }
        }
        found.sort_unstable();

        let mut known = std::mem::take(&mut self.files);
        let mut listed = Vec::new();
        for file in found {
            let stamp = Stamp::settled(&file);
            let dependencies = match known.remove(&file) {
                Some((earlier, dependencies)) if stamp.is_some() && earlier == stamp => dependencies,
                _ => dependencies_of(&file),
            };
            self.files.insert(file.clone(), (stamp, dependencies.clone()));
            listed.push((file, dependencies));
        }
        listed
    }

    fn code_below(&mut self, top: PathBuf, is_code: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let stamp = Stamp::settled(&top);
        if stamp.is_some() && self.barren.get(&top) == stamp.as_ref() {
            return Vec::new();
        }
        let (mut found, mut waiting) = (Vec::new(), vec![top.clone()]);
        while let Some(folder) = waiting.pop() {
            if is_foreign(&folder) {
                continue;
            }
            for entry in entries(&folder) {
                match entry {
                    Entry::File(file) if is_code(&file) => found.push(file),
                    Entry::File(_) => {}
                    Entry::Folder(inner) => waiting.push(inner),
                }
            }
        }
        if let Some(stamp) = stamp
            && found.is_empty()
        {
            self.barren.insert(top, stamp);
        }
        found
    }
}

enum Entry {
    File(PathBuf),
    Folder(PathBuf),
}

/// Without symlinks.
fn entries(folder: &Path) -> Vec<Entry> {
    let mut found = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => found.push(Entry::Folder(entry.path())),
            Ok(kind) if kind.is_file() => found.push(Entry::File(entry.path())),
            _ => {}
        }
    }
    found
}

fn is_foreign(folder: &Path) -> bool {
    let (name, has) = (folder.file_name().unwrap_or_default(), |inner: &str| folder.join(inner).exists());
    name == ".git"
        || has(".git")
        || has("CACHEDIR.TAG")
        || paths::holds_packages(name, has)
        || paths::looks_installed(folder)
}
