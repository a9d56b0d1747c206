//! Telling `Foo.ts` from `foo.ts` on a disk that takes them for one file.
//!
//! Such a disk opens a file under any spelling, but lists it under one. The engine counts only that one
//! as present. A rename that changes case is then a removal and a creation, as it is on any other disk.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::failure::Failure;
use super::node::Node;
use crate::platform::writing::is_same_file;

/// Lists each folder once, so it serves for one look at the tree.
pub struct Spellings<'a> {
    workspace: &'a Path,
    /// `None` for a folder that cannot be listed.
    listings: HashMap<PathBuf, Option<HashSet<OsString>>>,
}

impl<'a> Spellings<'a> {
    pub fn below(workspace: &'a Path) -> Spellings<'a> {
        Spellings { workspace, listings: HashMap::new() }
    }

    /// `path`, with its last name as the folder lists it.
    pub fn stored(&mut self, path: &Path) -> PathBuf {
        match self.other_spelling(path) {
            Some(name) => path.with_file_name(name),
            None => path.to_owned(),
        }
    }

    /// What stands at `path` under exactly that spelling.
    pub fn read(&mut self, path: &Path) -> Result<Node, Failure> {
        let depth = path.strip_prefix(self.workspace).map_or(0, |inner| inner.iter().count());
        if path.ancestors().take(depth).any(|part| self.listing_without(part).is_some()) {
            return Ok(Node::Absent);
        }
        Node::read(path)
    }

    /// The names in the folder of `path`, if its own is not among them.
    fn listing_without(&mut self, path: &Path) -> Option<&HashSet<OsString>> {
        let (folder, name) = (path.parent()?, path.file_name()?);
        let list = || folder.read_dir().ok()?.map(|entry| Some(entry.ok()?.file_name())).collect();
        let listing = self.listings.entry(folder.to_owned()).or_insert_with(list).as_ref()?;
        if listing.contains(name) { None } else { Some(listing) }
    }

    fn other_spelling(&mut self, path: &Path) -> Option<&OsString> {
        let (folder, name) = (path.parent()?, path.file_name()?);
        let listing = self.listing_without(path)?;
        let found = path.symlink_metadata().ok()?;
        let lowercase = |name: &OsStr| name.to_string_lossy().to_lowercase();
        let wanted = lowercase(name);
        // Case first, since some disks give each spelling an identity of its own. Identity then finds
        // what else a disk may equate, such as the two ways to encode an accent.
        let is_that_file = |listed: &&OsString| {
            folder.join(listed).symlink_metadata().is_ok_and(|other| is_same_file(&found, &other))
        };
        listing
            .iter()
            .find(|listed| lowercase(listed) == wanted)
            .or_else(|| listing.iter().find(is_that_file))
    }
}
