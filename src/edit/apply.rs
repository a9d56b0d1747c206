//! Switching all the paths of an edit, in an order that the disk accepts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::failure::Failure;
use super::journal::Journal;
use super::node::{Difference, difference_at};
use super::spelling::Spellings;
use super::switch::{Hooks, Obstacle, Switch, Tidied};
use crate::platform::writing;
use crate::workspace::store;

/// Past this many files, flushing the file system once is quicker than flushing each.
const SYNC_EACH_UP_TO: usize = 16;

const OWNER_NOT_KEPT: &str =
    "it has another owner or group, which lspipe could not keep; move or delete it yourself";

/// An edit and its undoing have scratch names of their own, since both can be in use at once.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Do,
    Undo,
}

/// One edit in one workspace.
#[derive(Clone, Copy)]
pub struct Venue<'a> {
    pub workspace: &'a Path,
    pub journal: &'a Journal,
    pub hooks: Hooks<'a>,
}

/// A version of a file that could not go back to its path.
pub struct SetAside {
    pub path: PathBuf,
    pub kept: PathBuf,
}

pub struct Writer<'a> {
    site: Venue<'a>,
    direction: Direction,
    pub switches: Vec<Switch<'a>>,
    /// When undoing: the paths at which another writer got in the way. The rest go on without them.
    pub raced: HashSet<&'a Path>,
}

impl<'a> Venue<'a> {
    /// Scratch files lie in the nearest folder that exists both before and after the edit.
    pub fn switch(&self, difference: &'a Difference, direction: Direction) -> Switch<'a> {
        let path = &difference.path;
        let stays = |folder: &&Path| difference_at(&self.journal.differences, folder).is_none();
        let folder = path.ancestors().skip(1).find(stays).unwrap_or(path);
        let suffix = if direction == Direction::Undo { "-undo" } else { "" };
        let name = format!(".lspipe-{}-{}{suffix}", self.journal.id, store::key_of(path));
        Switch::new(difference, folder.join(name), self.hooks)
    }

    /// `differences` is sorted, and at paths of the journal.
    pub fn writer(&self, differences: &'a [Difference], direction: Direction) -> Writer<'a> {
        let switches = differences.iter().map(|each| self.switch(each, direction)).collect();
        Writer { site: *self, direction, switches, raced: HashSet::new() }
    }
}

impl<'a> Writer<'a> {
    /// Takes one step at each path that is still in the running.
    fn each(
        &mut self,
        order: impl Iterator<Item = usize>,
        step: impl Fn(&mut Switch<'a>) -> Result<(), Obstacle>,
    ) -> Result<(), Failure> {
        for index in order {
            let switch = &mut self.switches[index];
            let path = switch.difference.path.as_path();
            if self.raced.contains(path) {
                continue;
            }
            match step(switch) {
                Ok(()) => {}
                Err(Obstacle::Io(cause)) => return Err(Failure::at(path, cause)),
                Err(_) if self.direction == Direction::Undo => {
                    self.raced.insert(path);
                }
                Err(Obstacle::Changed) => return Err(changed(path)),
                Err(Obstacle::OpenForWriting) => {
                    return Err(Failure::at(path, "another program has it open for writing; ask again"));
                }
            }
        }
        Ok(())
    }

    /// Refuses to take away a file that neither a move nor an undo could give its owner again.
    pub fn check_owners(&self) -> Result<(), Failure> {
        let mut tried = HashSet::new();
        for switch in &self.switches {
            let Difference { path, before, after } = switch.difference;
            if let Some(access) = before.access()
                && (switch.difference.removes() || after.access() != Some(access))
                && tried.insert(access.owner())
                && !switch.can_give(access).map_err(|cause| Failure::at(path, cause))?
            {
                return Err(Failure::at(path, OWNER_NOT_KEPT));
            }
        }
        Ok(())
    }

    /// Writes the new files beside their places. A full disk shows here, before anything has changed.
    pub fn stage(&mut self) -> Result<(), Failure> {
        let sync_each = self.switches.len() <= SYNC_EACH_UP_TO || !writing::CAN_SYNC_FILE_SYSTEM;
        // When undoing, a text under another owner is better than none.
        let needs_owner = self.direction == Direction::Do;
        self.each(0..self.switches.len(), |switch| {
            if !switch.stage(sync_each)? && needs_owner {
                return Err(Obstacle::Io(std::io::Error::other(OWNER_NOT_KEPT)));
            }
            Ok(())
        })?;
        let is_staged = |switch: &&Switch| {
            switch.difference.after.is_file_or_link()
                && !self.raced.contains(switch.difference.path.as_path())
        };
        if !sync_each && let Some(folder) = self.switches.iter().rfind(is_staged).map(Switch::staging_folder)
        {
            let synced = self.site.hooks.run(|| writing::sync_file_system(folder));
            synced.map_err(|cause| Failure::at(folder, cause))?;
        }
        Ok(())
    }

    /// Finds a save that has already happened, so that the edit need not be begun and undone for it.
    pub fn check_unchanged(&self) -> Result<(), Failure> {
        let mut spellings = Spellings::below(self.site.workspace);
        for Difference { path, before, .. } in self.switches.iter().map(|switch| switch.difference) {
            if spellings.read(path)? != *before {
                return Err(changed(path));
            }
        }
        Ok(())
    }

    /// Removals come first, so that a name is free before another spelling or kind of file takes it.
    pub fn switch(&mut self) -> Result<(), Failure> {
        let all = 0..self.switches.len();
        self.each(all.clone().rev(), |each| if each.difference.removes() { each.remove() } else { Ok(()) })?;
        self.each(all.clone(), Switch::put)?;
        self.each(all, |switch| switch.release())
    }

    /// Ends the exchanges that stopped midway, so that each path has its file again.
    pub fn mend(&self, aside: &mut Vec<SetAside>) -> Result<(), Failure> {
        for switch in &self.switches {
            let path = &switch.difference.path;
            if let Some(kept) = switch.mend().map_err(|cause| Failure::at(path, cause))? {
                aside.push(SetAside { path: path.clone(), kept });
            }
        }
        Ok(())
    }

    pub fn unstage(&self) -> Result<(), Failure> {
        for switch in &self.switches {
            switch.unstage().map_err(|cause| Failure::at(&switch.difference.path, cause))?;
        }
        Ok(())
    }

    /// Clears all scratch names. Returns the paths that got a displaced save back.
    pub fn tidy(&mut self, aside: &mut Vec<SetAside>) -> Result<Vec<&'a Path>, Failure> {
        let mut spellings = Spellings::below(self.site.workspace);
        let mut put_back = Vec::new();
        for switch in &mut self.switches {
            let path = switch.difference.path.as_path();
            match switch.tidy(|| spellings.read(path).ok()).map_err(|cause| Failure::at(path, cause))? {
                Tidied::Removed => {}
                Tidied::PutBack => put_back.push(path),
                Tidied::SetAside(kept) => aside.push(SetAside { path: path.to_owned(), kept }),
            }
        }
        Ok(put_back)
    }
}

fn changed(path: &Path) -> Failure {
    Failure::at(path, "it changed on disk while the edit was being made; ask again")
}
