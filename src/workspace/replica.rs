//! A scratch copy of a workspace, in which some files differ.
//!
//! What must hold: nothing is written outside the copy, and whatever led to one of the workspace's own
//! files leads to its copy. Each path stands at the same place below the copy's top as below `/`, so
//! relative paths keep working. Folders of sources are real, and others are symlinks to the originals.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::versions::Version;
use super::{Workspace, paths, store};
use crate::error::{Code, Result};
use crate::platform::writing::create_link;
use crate::wait::Deadline;

/// A larger file is data, which reads the same through a symlink.
const MAX_COPIED_BYTES: u64 = 4 << 20;

/// It is removed when this is dropped. One that a killed process left is removed by the next.
pub struct Replica {
    top: PathBuf,
    _lock: File,
}

/// What a copy is made from.
pub struct Blueprint<'a> {
    pub workspace: &'a Workspace,
    /// In place of the disk's.
    pub contents: &'a BTreeMap<PathBuf, Version>,
    /// Files that lead into the workspace by absolute paths, which are made to lead into the copy.
    pub signposts: BTreeSet<PathBuf>,
}

impl Replica {
    pub fn make(blueprint: &Blueprint, deadline: &Deadline) -> Result<Replica> {
        let all = store::cache_folder().join("copies");
        let top = paths::real(&all).join(store::key_of(&blueprint.workspace.root));
        let failed = |cause| {
            Code::ServerFailed.because(format!("Cannot copy the project to {}: {cause}", top.display()))
        };
        store::create_private(&all).map_err(failed)?;
        let lock = File::create(top.with_extension("lock")).map_err(failed)?;
        let lock = deadline.lock_file(lock, "another lspipe's copy of the project")?.map_err(failed)?;
        let replica = Replica { top: top.clone(), _lock: lock };
        replica.fill(blueprint).map_err(failed)?;
        Ok(replica)
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    pub fn copy_of(&self, original: &Path) -> PathBuf {
        self.top.components().chain(original.components().skip(1)).collect()
    }

    fn fill(&self, blueprint: &Blueprint) -> io::Result<()> {
        let Blueprint { workspace, contents, signposts } = blueprint;
        if self.top.exists() {
            fs::remove_dir_all(&self.top)?;
        }
        let mut files = workspace.sources(|_| true);
        files.retain(|file| !contents.contains_key(file));
        let present = contents.iter().filter_map(|(file, version)| Some((file, version.as_ref()?)));
        let all = files.iter().chain(signposts).chain(present.clone().map(|(file, _)| file));
        let mut folders: BTreeSet<_> = all.flat_map(|file| file.ancestors().skip(1)).collect();
        folders.extend(workspace.root.ancestors());
        // These lose files, and are themselves absent unless something else is in them.
        let absent = contents.iter().filter(|(_, version)| version.is_none());
        let emptied: BTreeSet<_> = absent.flat_map(|(file, _)| file.ancestors().skip(1)).collect();

        for folder in &folders {
            store::create_private(&self.copy_of(folder))?;
        }
        for (file, bytes) in present {
            fs::write(self.copy_of(file), &**bytes)?;
        }
        let mut waiting: Vec<_> = folders.union(&emptied).map(|folder| folder.to_path_buf()).collect();
        while let Some(folder) = waiting.pop() {
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                let original = entry.path();
                if folders.contains(&*original)
                    || emptied.contains(&*original)
                    || contents.contains_key(&original)
                {
                    continue;
                }
                if !folders.contains(&*folder) {
                    store::create_private(&self.copy_of(&folder))?;
                }
                // A package in here may be a symlink to a project of the workspace.
                let lists_packages = original.starts_with(&workspace.root)
                    && entry.file_type()?.is_dir()
                    && paths::package_list(&original).is_some();
                if lists_packages {
                    waiting.push(original);
                } else {
                    self.add(&entry, blueprint)?;
                }
            }
        }
        Ok(())
    }

    fn add(&self, entry: &fs::DirEntry, blueprint: &Blueprint) -> io::Result<()> {
        let (original, root) = (entry.path(), &blueprint.workspace.root);
        let copy = self.copy_of(&original);
        // It may be gone by now.
        let Ok(metadata) = entry.metadata() else { return Ok(()) };
        if !original.starts_with(root) {
            return create_link(&original, &copy);
        }
        if blueprint.signposts.contains(&original)
            && let Ok(text) = fs::read_to_string(&original)
        {
            return fs::write(
                copy,
                text.replace(&*root.to_string_lossy(), &self.copy_of(root).to_string_lossy()),
            );
        }
        if metadata.is_symlink() {
            let target = paths::real(&original);
            return create_link(
                &if target.starts_with(root) { self.copy_of(&target) } else { target },
                &copy,
            );
        }
        if metadata.is_file() && metadata.len() <= MAX_COPIED_BYTES && fs::copy(&original, &copy).is_ok() {
            return Ok(());
        }
        create_link(&original, &copy)
    }
}

/// A path outside the copy whose top this is stands for itself.
pub fn original_of(top: &Path, copy: &Path) -> PathBuf {
    copy.strip_prefix(top).map_or_else(|_| copy.to_owned(), |inner| Path::new("/").join(inner))
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.top);
    }
}
