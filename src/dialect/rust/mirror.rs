//! The scratch copy of a workspace in which cargo runs.
//!
//! There cargo can be shown files that are not on disk, can rewrite `Cargo.lock` without touching
//! the user's, and finds a fresh time on every file whose text has changed, however the original is
//! dated. Each path stands at the same place below the mirror's top as below `/`, so relative paths
//! keep working. Rust sources and manifests are copies, and the folders on the way to them are real.
//! Every other entry of those folders is a symlink to the original.
//!
//! A copy is written only when its original changes. So cargo sees no change where there is none, and
//! what cargo or a build script has written here stays.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::beyond::{files_beyond, is_cargo_input};
use crate::dialect::compiler::Contents;
use crate::platform::writing::create_link;
use crate::workspace::replica;
use crate::workspace::store::{self, stable_hash};
use crate::workspace::{Workspace, paths};

const VERSION: u32 = 1;
const LOCK_FILE: &str = "Cargo.lock";

/// What was copied: the hash of each original, by its URI.
#[derive(Default, Deserialize, PartialEq, Serialize)]
struct Record {
    version: u32,
    copies: BTreeMap<String, u64>,
}

#[derive(Clone)]
pub struct Mirror {
    top: PathBuf,
}

impl Mirror {
    pub fn in_folder(cache: &Path) -> Mirror {
        Mirror { top: paths::real(cache).join("mirror") }
    }

    pub fn copy_of(&self, original: &Path) -> PathBuf {
        self.top.join(original.strip_prefix("/").unwrap_or(original))
    }

    /// A path outside the mirror stands for itself.
    pub fn original_of(&self, copy: &Path) -> PathBuf {
        replica::original_of(&self.top, copy)
    }

    /// Makes the paths in a message those of the originals.
    pub fn translate(&self, message: &str) -> String {
        message.replace(&*self.top.to_string_lossy(), "")
    }

    /// Brings the mirror in line with the disk and `contents`. The caller holds its lock.
    pub fn update(&self, workspace: &Workspace, root: &Path, contents: &Contents) -> io::Result<()> {
        let record_path = self.top.with_extension("json");
        let stored =
            fs::read(&record_path).ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
        let earlier = match stored {
            Some(record) if record.version == VERSION => record,
            _ => {
                remove(&self.top)?;
                Record::default()
            }
        };
        // Without a record the mirror starts afresh, so an update that is cut short does no harm.
        remove(&record_path)?;

        let mut files: BTreeSet<_> =
            workspace.sources(is_cargo_input).into_iter().chain(contents.keys().cloned()).collect();
        files.insert(root.join("Cargo.toml"));
        files.extend(files_beyond(workspace, &files));
        let folders: BTreeSet<_> =
            files.iter().flat_map(|file| file.ancestors().skip(1)).map(Path::to_owned).collect();
        files.extend(folders.iter().map(|folder| folder.join(LOCK_FILE)).filter(|file| file.is_file()));

        let mut record = Record { version: VERSION, copies: BTreeMap::new() };
        for folder in &folders {
            self.make_folder(folder)?;
        }
        for file in &files {
            let bytes = contents.get(file).cloned().unwrap_or_else(|| fs::read(file).ok().map(Arc::new));
            let (copy, key) = (self.copy_of(file), paths::to_uri(file));
            let Some(bytes) = bytes else {
                remove(&copy)?;
                continue;
            };
            let hash = stable_hash(&*bytes);
            if earlier.copies.get(&key) != Some(&hash)
                || !copy.symlink_metadata().is_ok_and(|own| own.is_file())
            {
                // Removed first, so that nothing is ever written through a link.
                remove(&copy)?;
                fs::write(&copy, &*bytes)?;
            }
            record.copies.insert(key, hash);
        }
        let gone = earlier.copies.keys().filter(|key| !record.copies.contains_key(*key));
        for file in gone.filter_map(|key| paths::from_uri(key)) {
            // The topmost that is no longer needed,
            // since below that the mirror may lead back to the originals.
            if let Some(unneeded) = file.ancestors().take_while(|part| !folders.contains(*part)).last() {
                remove(&self.copy_of(unneeded))?;
            }
        }
        for folder in &folders {
            self.link_the_rest(folder, |path| files.contains(path) || folders.contains(path))?;
        }
        fs::write(&record_path, serde_json::to_vec(&record)?)
    }

    /// Its parent has been made already.
    fn make_folder(&self, folder: &Path) -> io::Result<()> {
        let copy = self.copy_of(folder).components().collect::<PathBuf>();
        if copy.symlink_metadata().is_ok_and(|own| own.is_dir()) {
            return Ok(());
        }
        remove(&copy)?;
        store::create_private(&copy)
    }

    fn link_the_rest(&self, folder: &Path, is_mirrored: impl Fn(&Path) -> bool) -> io::Result<()> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut lacking: BTreeSet<_> = entries.map(|entry| entry.file_name()).collect();
        for entry in self.copy_of(folder).read_dir()? {
            let entry = entry?;
            if !lacking.remove(&entry.file_name()) && entry.file_type()?.is_symlink() {
                fs::remove_file(entry.path())?;
            }
        }
        for original in lacking.iter().map(|name| folder.join(name)).filter(|path| !is_mirrored(path)) {
            create_link(&original, &self.copy_of(&original))?;
        }
        Ok(())
    }
}

/// Removes whatever stands at a path, following no link at its end or below it.
fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(own) if own.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
