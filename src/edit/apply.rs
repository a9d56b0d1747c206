//! Turning differences into file operations.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::node::{Difference, Node, Ownership};
use crate::error::Result;

/// Past this many files, flushing the file system once is quicker than flushing each.
const SYNC_EACH_UP_TO: usize = 16;

/// Runs before each file operation. Tests fail one operation after another through it.
pub type Checkpoint<'a> = &'a dyn Fn() -> io::Result<()>;

pub struct Writer<'a> {
    /// Names this edit's temporary files, so that a later process can find them.
    pub id: &'a str,
    pub checkpoint: Checkpoint<'a>,
}

impl Writer<'_> {
    fn run(&self, path: &Path, operation: impl FnOnce() -> io::Result<()>) -> Result<()> {
        (self.checkpoint)().and_then(|()| operation()).map_err(|cause| super::refusal(path, cause))
    }

    fn staging_name(&self, path: &Path) -> String {
        format!(".lspipe-{}-{}", self.id, crate::workspace::store::key_of(path))
    }

    /// The nearest folder that exists both before and after.
    fn staging_path(&self, path: &Path, all: &[Difference]) -> PathBuf {
        let stays = |folder: &&Path| all.binary_search_by(|each| each.path.as_path().cmp(folder)).is_err();
        path.ancestors().skip(1).find(stays).unwrap_or(path).join(self.staging_name(path))
    }

    /// Writes the new files beside their places. A full disk shows here, before anything has changed.
    pub fn stage(&self, differences: &[Difference]) -> Result<()> {
        let sync_each = differences.len() <= SYNC_EACH_UP_TO || !cfg!(target_os = "linux");
        let mut last_staged = None;
        for Difference { path, after, .. } in differences {
            let staged = self.staging_path(path, differences);
            match after {
                Node::File { bytes, access } => {
                    self.run(path, || write_new(&staged, bytes, *access, sync_each))?
                }
                Node::Link(target) => self.run(path, || std::os::unix::fs::symlink(target, &staged))?,
                Node::Absent | Node::Folder(_) => continue,
            }
            last_staged = Some(staged);
        }
        #[cfg(target_os = "linux")]
        if let Some(folder) = last_staged.as_deref().and_then(Path::parent).filter(|_| !sync_each) {
            self.run(folder, || Ok(rustix::fs::syncfs(File::open(folder)?)?))?;
        }
        Ok(())
    }

    /// Moves the staged files into place, and removes what is to go.
    pub fn switch(&self, differences: &[Difference]) -> Result<()> {
        let in_the_way = |each: &&Difference| {
            each.before != Node::Absent
                && (each.after == Node::Absent || each.before.is_folder() != each.after.is_folder())
        };
        for Difference { path, before, .. } in differences.iter().rev().filter(in_the_way) {
            self.run(path, || if before.is_folder() { fs::remove_dir(path) } else { fs::remove_file(path) })?;
        }
        for Difference { path, after, .. } in differences {
            match after {
                Node::Absent => {}
                Node::Folder(access) => self.run(path, || {
                    fs::create_dir(path)?;
                    access.map_or(Ok(()), |access| set_access(&File::open(path)?, access))
                })?,
                Node::File { .. } | Node::Link(_) => {
                    self.run(path, || fs::rename(self.staging_path(path, differences), path))?
                }
            }
        }
        Ok(())
    }

    pub fn unstage(&self, differences: &[Difference]) {
        for Difference { path, .. } in differences {
            // Doing and undoing may have staged in different folders.
            let name = self.staging_name(path);
            path.ancestors().skip(1).any(|folder| fs::remove_file(folder.join(&name)).is_ok());
        }
    }

    /// Takes back whatever part of `differences` has happened. A path that holds anything else is left alone.
    pub fn undo(&self, differences: &[Difference]) -> Result<()> {
        self.unstage(differences);
        let mut reversal: Vec<Difference> = Vec::new();
        let mut undone = std::collections::HashSet::new();
        for each in differences.iter().rev() {
            let Ok(now) = Node::read(&each.path) else { continue };
            let half_done = now == Node::Absent && each.before.is_folder() != each.after.is_folder();
            let gained_files = || {
                fs::read_dir(&each.path).is_ok_and(|mut entries| {
                    entries.any(|entry| !entry.is_ok_and(|entry| undone.contains(&entry.path())))
                })
            };
            if !now.holds_same(&each.before)
                && (now.holds_same(&each.after) || half_done)
                && !(now.is_folder() && gained_files())
            {
                undone.insert(each.path.clone());
                reversal.push(Difference { before: now, ..each.reversed() });
            }
        }
        reversal.reverse();
        self.stage(&reversal).and_then(|()| self.switch(&reversal)).inspect_err(|_| self.unstage(&reversal))
    }
}

fn write_new(path: &Path, bytes: &[u8], access: Option<Ownership>, sync: bool) -> io::Result<()> {
    let mut file =
        OpenOptions::new().write(true).create_new(true).mode(access.map_or(0o666, |_| 0o600)).open(path)?;
    file.write_all(bytes)?;
    access.map_or(Ok(()), |access| set_access(&file, access))?;
    if sync { file.sync_data() } else { Ok(()) }
}

fn set_access(file: &File, access: Ownership) -> io::Result<()> {
    // Only root can give a file away; for anyone else, keeping the group is the most that can be done.
    let chown = |user| std::os::unix::fs::fchown(file, user, Some(access.group));
    let _ = chown(Some(access.user)).or_else(|_| chown(None));
    file.set_permissions(Permissions::from_mode(access.mode))
}
