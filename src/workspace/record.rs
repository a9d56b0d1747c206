//! A workspace's folders as last seen, and the questions that this record answers.
//!
//! What must hold: every file that git tracks or does not ignore is either among `sources`, or it or a
//! folder above it is in `omitted`. That map is kept up as entries are compared, so that telling what was
//! left out costs nothing for the files that were not.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use super::links::Links;
use super::paths::{self, below};
use super::repository::Repository;
use super::rules::{FolderRules, LeftOut};
use super::stamp::Stamp;
use crate::error::Code;
use crate::fate::{Fate, Fates};

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    File(Stamp),
    Folder(Stamp),
    Link(Stamp),
    /// A FIFO, socket or device.
    Special,
}

impl Entry {
    pub fn of(metadata: &Metadata) -> Entry {
        match metadata.file_type() {
            kind if kind.is_dir() => Entry::Folder(Stamp::of_folder(metadata)),
            kind if kind.is_symlink() => Entry::Link(Stamp::of(metadata)),
            kind if kind.is_file() => Entry::File(Stamp::of(metadata)),
            _ => Entry::Special,
        }
    }

    pub fn is_folder(self) -> bool {
        matches!(self, Entry::Folder(_))
    }
}

pub struct Folder {
    pub rules: FolderRules,
    pub entries: BTreeMap<Box<OsStr>, Entry>,
}

/// Why an entry of a folder of source files may be missing from them.
#[derive(Clone, Copy, PartialEq)]
pub enum Omission {
    Folder(LeftOut),
    UnreadableFolder(io::ErrorKind),
    ListedFile,
    Link,
    Special,
    /// Its name is not UTF-8, which may hide its language.
    OddName,
}

impl Omission {
    /// For an entry that is not a folder.
    pub fn of_file(path: &Path, entry: Entry, rules: &FolderRules) -> Option<Omission> {
        match entry {
            _ if rules.left_out.is_some() => None,
            _ if rules.lists(path) => Some(Omission::ListedFile),
            Entry::Link(_) => Some(Omission::Link),
            Entry::Special => Some(Omission::Special),
            _ if path.file_name()?.to_str().is_none() => Some(Omission::OddName),
            _ => None,
        }
    }

    fn is_folder(self) -> bool {
        matches!(self, Omission::Folder(_) | Omission::UnreadableFolder(_))
    }
}

pub struct Record {
    pub root: PathBuf,
    pub repository: Repository,
    /// Those that are listed: the followed ones, inside the root or not.
    pub folders: BTreeMap<PathBuf, Folder>,
    pub omitted: BTreeMap<PathBuf, Omission>,
    pub links: Links,
}

impl Record {
    pub fn new(root: &Path) -> Record {
        Record {
            root: root.to_owned(),
            repository: Repository::read(root),
            folders: BTreeMap::new(),
            omitted: BTreeMap::new(),
            links: Links::new(root),
        }
    }

    pub fn parent_of(&self, path: &Path) -> Option<&Folder> {
        self.folders.get(path.parent()?)
    }

    pub fn set_omission(&mut self, path: &Path, omission: Option<Omission>) {
        match omission {
            Some(omission) => self.omitted.insert(path.to_owned(), omission),
            None => self.omitted.remove(path),
        };
    }

    /// Whether this is one of the workspace's own files, or was before it was deleted.
    pub fn is_source(&self, file: &Path) -> bool {
        let Some(nearest) = file.ancestors().skip(1).find_map(|folder| self.folders.get(folder)) else {
            return false;
        };
        nearest.rules.admits(file, &self.repository) && (self.parent_of(file).is_some() || !file.exists())
    }

    /// The source files at and below `folder` whose path passes `keep`, in a stable order.
    pub fn sources(&self, folder: &Path, keep: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for (path, folder) in
            below(&self.folders, folder).filter(|(_, folder)| folder.rules.left_out.is_none())
        {
            for (name, _) in folder.entries.iter().filter(|(_, entry)| matches!(entry, Entry::File(_))) {
                let file = path.join(&**name);
                if keep(&file) && folder.rules.admits(&file, &self.repository) {
                    files.push(file);
                }
            }
        }
        files
    }

    /// What `sources` leaves out at and below `folder`, though git would not ignore it.
    pub fn omissions(&self, folder: &Path, keep: impl Fn(&Path) -> bool) -> Fates {
        let mut fates = Fates::new();
        if let Some(cause) = &self.repository.failure {
            let reason = format!("Files that match .gitignore are left out, tracked or not. {cause}");
            fates.push((self.root.join(".git"), Fate::Excluded(reason)));
        }
        let above = folder.ancestors().skip(1).filter_map(|path| self.omitted.get_key_value(path));
        let mut told_too_broad = false;
        for (path, omission) in above.chain(below(&self.omitted, folder)) {
            if *omission != Omission::Folder(LeftOut::TooBroad) {
                fates.extend(self.fate_of(path, *omission, &keep).map(|fate| (path.clone(), fate)));
            } else if !told_too_broad {
                told_too_broad = true;
                fates.extend(self.fate_of(path, *omission, &keep).map(|fate| (self.root.clone(), fate)));
            }
        }
        fates
    }

    /// `None` if nobody would miss it.
    fn fate_of(&self, path: &Path, omission: Omission, keep: &impl Fn(&Path) -> bool) -> Option<Fate> {
        if !omission.is_folder() && self.parent_of(path)?.rules.git_ignores(path, &self.repository) {
            return None;
        }
        let is_wanted = keep(Path::new(&*path.to_string_lossy()));
        let excluded = |reason: &str| Some(Fate::Excluded(reason.to_owned()));
        let unreadable = |why: String| Some(Fate::Failed(Code::UnreadableFile.because(why)));
        match omission {
            Omission::Folder(LeftOut::Ignored) => None,
            Omission::Folder(LeftOut::Listed) => excluded("A .ignore file lists it"),
            Omission::Folder(LeftOut::Packages) => excluded("It holds installed packages or a cache"),
            Omission::Folder(LeftOut::Repository) => excluded("It is a repository of its own"),
            Omission::Folder(LeftOut::TooBroad) => Some(Fate::Failed(Code::TooLarge.because(format!(
                "The folders in {} were not looked at, since it is too broad to be a project. \
                 Run lspipe in the project's folder, or name that with --root.",
                self.root.display()
            )))),
            Omission::UnreadableFolder(cause) => {
                unreadable(format!("Cannot read the folder {}: {cause}", path.display()))
            }
            Omission::Link => self.fate_of_link(path, is_wanted, keep),
            _ if !is_wanted => None,
            Omission::ListedFile => excluded("A .ignore file lists it"),
            Omission::Special => excluded("It is not a regular file"),
            Omission::OddName if keep(path) => None,
            Omission::OddName => unreadable(format!(
                "The name of {} is not UTF-8. Rename it, or list it in a .ignore file.",
                path.display()
            )),
        }
    }

    fn fate_of_link(&self, link: &Path, is_wanted: bool, keep: &impl Fn(&Path) -> bool) -> Option<Fate> {
        let target = self.links.target_of(link)?;
        if self.folders.get(target).is_some_and(|folder| folder.rules.left_out.is_none()) {
            return None;
        }
        let entry = self.parent_of(target).and_then(|folder| folder.entries.get(target.file_name()?));
        if matches!(entry, Some(Entry::File(_))) && keep(target) && self.is_source(target) {
            return None;
        }
        if !is_wanted && !target.is_dir() {
            return None;
        }
        let mut shown = paths::relative(target, &self.root);
        let place = if !target.exists() {
            shown = link.read_link().unwrap_or(shown);
            "which does not exist"
        } else if target.starts_with(&self.root) {
            "which is not among the source files"
        } else {
            "outside the workspace"
        };
        Some(Fate::Excluded(format!("It is a symlink to {}, {place}", shown.display())))
    }
}

/// Every entry at and below `folder` that is not a folder, source or not.
pub fn files_below(folders: &BTreeMap<PathBuf, Folder>, folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for (path, folder) in below(folders, folder) {
        let names = folder.entries.iter().filter(|(_, entry)| !entry.is_folder());
        files.extend(names.map(|(name, _)| path.join(&**name)));
    }
    files
}
