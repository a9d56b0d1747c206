//! Switching one path, without ever destroying what another writer has put there.
//!
//! Nothing is renamed over a path or unlinked at it. What stood there is moved to a scratch name, in the
//! same step that puts the new file in place, and is looked at afterwards. If it is not what the edit
//! expected, it goes back. Each path has three scratch names, so that after a kill the name alone says
//! whose a file can be:
//!
//! - *staged* is always ours, and may be incomplete. It can be deleted unseen.
//! - *held* is complete. It is ours until the exchange and anybody's after, so it is deleted only if it
//!   holds what the path did before or after the edit.
//! - *spare* is the path's own file, in the middle of an exchange that the disk cannot do in one step.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::node::{Difference, Node};
use crate::platform::writing::{self, Ownership};

/// What tests replace, to fail, kill or race one file operation after another.
#[derive(Clone, Copy)]
pub struct Hooks<'a> {
    pub before_operation: &'a dyn Fn() -> io::Result<()>,
    pub exchange: fn(&Path, &Path) -> io::Result<bool>,
}

impl Hooks<'_> {
    pub const NONE: Hooks<'static> = Hooks { before_operation: &|| Ok(()), exchange: writing::exchange };

    pub fn run<T>(&self, operation: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
        (self.before_operation)()?;
        operation()
    }
}

/// Why a path was not switched.
pub enum Obstacle {
    Changed,
    OpenForWriting,
    Io(io::Error),
}

impl From<io::Error> for Obstacle {
    fn from(cause: io::Error) -> Obstacle {
        use ErrorKind::{AlreadyExists, DirectoryNotEmpty, NotADirectory, NotFound};
        match cause.kind() {
            AlreadyExists | DirectoryNotEmpty | NotADirectory | NotFound => Obstacle::Changed,
            _ => Obstacle::Io(cause),
        }
    }
}

/// What became of the scratch files of a path.
pub enum Tidied {
    Removed,
    /// One was somebody's save, and is back at the path.
    PutBack,
    /// One was somebody's save, and the path holds another. It now has this name.
    SetAside(PathBuf),
}

pub struct Switch<'a> {
    pub difference: &'a Difference,
    hooks: Hooks<'a>,
    staged: PathBuf,
    /// A new file could not be given the owner, so the old one is rewritten.
    in_place: bool,
    /// Whether the path has been changed, in whole or in part.
    pub touched: bool,
}

impl<'a> Switch<'a> {
    pub fn new(difference: &'a Difference, staged: PathBuf, hooks: Hooks<'a>) -> Switch<'a> {
        Switch { difference, hooks, staged, in_place: false, touched: false }
    }

    fn path(&self) -> &'a Path {
        &self.difference.path
    }

    fn held(&self) -> PathBuf {
        self.staged.with_added_extension("held")
    }

    fn spare(&self) -> PathBuf {
        self.staged.with_added_extension("spare")
    }

    pub fn staging_folder(&self) -> &Path {
        self.staged.parent().unwrap_or(&self.staged)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.hooks.run(|| writing::rename_no_replace(from, to))
    }

    fn delete(&self, path: &Path) -> io::Result<()> {
        self.hooks.run(|| fs::remove_file(path))
    }

    /// Whether a file that we make here can be given this owner.
    pub fn can_give(&self, access: Ownership) -> io::Result<bool> {
        let given = self.hooks.run(|| access.give_to(&writing::create_file(&self.staged, true)?))?;
        self.delete(&self.staged)?;
        Ok(given)
    }

    /// Writes the new file under its scratch name. Returns whether it will have the right owner.
    pub fn stage(&mut self, sync: bool) -> io::Result<bool> {
        let Difference { before, after, .. } = self.difference;
        let has_owner = self.write_staged(after, sync)?;
        self.in_place = !has_owner && before.bytes().is_some() && before.access() == after.access();
        Ok(has_owner || self.in_place)
    }

    fn write_staged(&self, node: &Node, sync: bool) -> io::Result<bool> {
        match node {
            Node::File { bytes, access } => {
                let mut file = self.hooks.run(|| writing::create_file(&self.staged, access.is_some()))?;
                self.hooks.run(|| file.write_all(bytes))?;
                let has_owner = access.map_or(Ok(true), |access| access.give_to(&file))?;
                if sync {
                    file.sync_data()?;
                }
                Ok(has_owner)
            }
            Node::Link(target) => {
                self.hooks.run(|| writing::create_link(target, &self.staged)).map(|()| true)
            }
            Node::Absent | Node::Folder(_) => Ok(true),
        }
    }

    /// Empties the path.
    pub fn remove(&mut self) -> Result<(), Obstacle> {
        if self.difference.before.is_folder() {
            self.hooks.run(|| fs::remove_dir(self.path()))?;
            self.touched = true;
            return Ok(());
        }
        self.rename(self.path(), &self.held())?;
        self.touched = true;
        if let Err(obstacle) = self.look_at_held() {
            self.rename(&self.held(), self.path())?;
            self.touched = false;
            return Err(obstacle);
        }
        Ok(())
    }

    /// Puts the new file or folder at the path.
    pub fn put(&mut self) -> Result<(), Obstacle> {
        let Difference { path, before, after } = self.difference;
        match after {
            Node::Absent => {}
            Node::Folder(access) => {
                self.hooks.run(|| fs::create_dir(path))?;
                self.touched = true;
                if let Some(access) = access {
                    access.give_to(&File::open(path)?)?;
                }
            }
            Node::File { bytes, .. } if self.in_place => self.rewrite(bytes)?,
            _ if before.is_file_or_link() => self.replace()?,
            _ => {
                self.rename(&self.staged, path)?;
                self.touched = true;
            }
        }
        Ok(())
    }

    fn replace(&mut self) -> Result<(), Obstacle> {
        self.rename(&self.staged, &self.held())?;
        self.exchange()?;
        if let Err(obstacle) = self.look_at_held() {
            self.exchange()?;
            return Err(obstacle);
        }
        Ok(())
    }

    /// Swaps the held file with the path's.
    fn exchange(&mut self) -> io::Result<()> {
        let (path, held) = (self.path(), self.held());
        if self.hooks.run(|| (self.hooks.exchange)(&held, path))? {
            self.touched = !self.touched;
            return Ok(());
        }
        // The path is empty for a moment. A file that is made there just then stays, and ends the exchange.
        self.rename(path, &self.spare())?;
        self.rename(&held, path)?;
        self.touched = !self.touched;
        self.rename(&self.spare(), &held)
    }

    fn look_at_held(&self) -> Result<(), Obstacle> {
        let held = self.held();
        // First, since with no writer left the file can no longer change.
        if self
            .hooks
            .run(|| Ok(held.is_file() && !held.is_symlink() && writing::is_open_for_writing(&held)))?
        {
            return Err(Obstacle::OpenForWriting);
        }
        self.compare_held()
    }

    fn compare_held(&self) -> Result<(), Obstacle> {
        match Node::read(&self.held()) {
            Ok(held) if held == self.difference.before => Ok(()),
            _ => Err(Obstacle::Changed),
        }
    }

    /// The staged file stays until this is over, as the sign that the path's file may be torn.
    fn rewrite(&mut self, new: &[u8]) -> Result<(), Obstacle> {
        let mut file = self.hooks.run(|| File::options().read(true).write(true).open(self.path()))?;
        let mut old = Vec::new();
        file.read_to_end(&mut old)?;
        if self.difference.before.bytes() != Some(&old) {
            return Err(Obstacle::Changed);
        }
        self.touched = true;
        if let Err(cause) = overwrite(&mut file, new) {
            overwrite(&mut file, &old)?;
            self.touched = false;
            return Err(cause.into());
        }
        if !writing::is_same_file(&file.metadata()?, &self.path().symlink_metadata()?) {
            return Err(Obstacle::Changed);
        }
        Ok(self.delete(&self.staged)?)
    }

    /// Deletes the displaced file, after a last look for what a writer that had it open has added.
    pub fn release(&self) -> Result<(), Obstacle> {
        if self.in_place || !self.difference.before.is_file_or_link() {
            return Ok(());
        }
        (self.hooks.before_operation)()?;
        self.compare_held()?;
        Ok(fs::remove_file(self.held())?)
    }

    /// Whether the new file is still under a scratch name.
    pub fn is_waiting(&self) -> bool {
        let after = &self.difference.after;
        exists(&self.staged)
            || (after.is_file_or_link() && Node::read(&self.held()).is_ok_and(|held| held.holds_same(after)))
    }

    /// Whether `now` is a rewrite that was cut short: the new text's start, and the old one's end.
    pub fn is_torn(&self, now: &Node) -> bool {
        let Difference { before, after, .. } = self.difference;
        let (Some(one), Some(other), Some(bytes)) = (before.bytes(), after.bytes(), now.bytes()) else {
            return false;
        };
        let is_mix = |new: &[u8], old: &[u8]| {
            let written = bytes.iter().zip(new).take_while(|(found, meant)| found == meant).count();
            bytes.len() >= old.len() && bytes[written..] == *old.get(written..).unwrap_or_default()
        };
        let owner = |node: &Node| node.access().map(Ownership::owner);
        let is_rewritten = Node::read(&self.staged)
            .is_ok_and(|staged| staged.bytes().is_some() && owner(&staged) != owner(now));
        is_rewritten && (is_mix(one, other) || is_mix(other, one))
    }

    /// Ends an exchange that stopped midway. Returns where the path's file went, if its place was taken.
    pub fn mend(&self) -> io::Result<Option<PathBuf>> {
        let spare = self.spare();
        if !exists(&spare) {
            return Ok(None);
        }
        let place = if exists(&self.held()) { self.path() } else { &self.held() };
        match self.rename(&spare, place).map_err(Obstacle::from) {
            Ok(()) => Ok(None),
            Err(Obstacle::Io(cause)) => Err(cause),
            Err(_) => self.set_aside(&spare).map(Some),
        }
    }

    pub fn unstage(&self) -> io::Result<()> {
        if exists(&self.staged) { self.delete(&self.staged) } else { Ok(()) }
    }

    /// Clears the scratch names of a mended path. `now` is what the path holds, if that can be read.
    pub fn tidy(&mut self, now: impl FnOnce() -> Option<Node>) -> io::Result<Tidied> {
        self.unstage()?;
        let held = self.held();
        if !exists(&held) || self.delete_held_if_known()? {
            return Ok(Tidied::Removed);
        }
        let returned = match now() {
            Some(Node::Absent) => self.rename(&held, self.path()),
            Some(now) if now.is_file_or_link() && self.difference.has_side(&now) => self.exchange(),
            _ => Err(ErrorKind::AlreadyExists.into()),
        };
        if let Err(Obstacle::Io(cause)) = returned.map_err(Obstacle::from) {
            return Err(cause);
        }
        self.mend()?;
        if !exists(&held) || self.delete_held_if_known()? {
            return Ok(Tidied::PutBack);
        }
        self.set_aside(&held).map(Tidied::SetAside)
    }

    fn delete_held_if_known(&self) -> io::Result<bool> {
        let held = self.held();
        let is_known =
            Node::read(&held).is_ok_and(|held| !held.is_folder() && self.difference.has_side(&held));
        if is_known {
            self.delete(&held)?;
        }
        Ok(is_known)
    }

    /// Writes out what the path held before the edit, where it cannot go back. Returns its name.
    pub fn set_old_file_aside(&self) -> io::Result<PathBuf> {
        self.write_staged(&self.difference.before, true)?;
        self.set_aside(&self.staged)
    }

    /// The files that have been set aside under this path's name.
    pub fn kept_files(&self) -> impl Iterator<Item = PathBuf> {
        (1..).map(|number| self.kept(number)).take_while(|kept| exists(kept))
    }

    fn kept(&self, number: usize) -> PathBuf {
        const LONGEST_STEM: usize = 50;
        let name = self.path().file_name().unwrap_or_default().to_string_lossy();
        let stem: String = name.chars().take(LONGEST_STEM).collect();
        self.staged.with_file_name(format!("{stem}.lspipe-kept-{number}"))
    }

    /// Gives a scratch file a name that people will notice.
    fn set_aside(&self, scratch: &Path) -> io::Result<PathBuf> {
        let mut number = 1;
        loop {
            let kept = self.kept(number);
            match self.rename(scratch, &kept) {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
                renamed => return renamed.map(|()| kept),
            }
        }
    }
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn overwrite(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}
