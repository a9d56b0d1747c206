//! What decides a repository's source files, apart from the ignore files in its tree: the index,
//! `info/exclude` and git's config.
//!
//! What must hold: git is asked again only when one of the files behind its answers has changed, so
//! that an ordinary request costs a few `stat` calls and no process.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::git::{Git, names};
use super::ignores::read_or_empty;
use super::paths;
use super::stamp::{Stamp, Version};
use super::store::base_folder;
use crate::error::Error;
use crate::platform::files::path_bytes;

pub struct Repository {
    root: PathBuf,
    pub excludes: Excludes,
    /// Digests of the relative paths of the tracked files and their folders, sorted.
    tracked: Vec<Stamp>,
    /// Why the tracked files are not known, if the root is a repository and they are not.
    pub failure: Option<Error>,
    read_from: Vec<(PathBuf, Version)>,
}

/// The ignore rules that come from outside the tree.
#[derive(PartialEq)]
pub struct Excludes {
    /// The user's, and then the clone's, which win.
    pub texts: [String; 2],
    pub ignore_case: bool,
}

impl Repository {
    /// A root that is no repository tracks nothing, and still has the user's rules.
    pub fn read(root: &Path) -> Repository {
        let began = SystemTime::now();
        let (own, common) = git_folders(root);
        let user_folder = base_folder("XDG_CONFIG_HOME", ".config").join("git");
        let info_exclude = common.join("info/exclude");
        let mut files = vec![
            own.join("index"),
            own.join("config.worktree"),
            common.join("config"),
            info_exclude.clone(),
            user_folder.join("config"),
            paths::expand_home(Path::new("~/.gitconfig")),
        ];
        if own != root.join(".git") {
            files.push(root.join(".git"));
        }

        let (mut tracked, mut failure, mut git) = (Vec::new(), None, None);
        if paths::is_repository(root) {
            match Git::open(root).and_then(|opened| git.insert(opened).run("ls-files", ["-z"])) {
                Ok(listed) => tracked = digests(&listed),
                Err(cause) => failure = Some(cause),
            }
        }
        let user_excludes = match &git {
            Some(git) => git.path("core.excludesFile"),
            None => ignore::gitignore::gitconfig_excludes_path(),
        };
        let user_excludes = user_excludes.unwrap_or_else(|| user_folder.join("ignore"));
        let excludes = Excludes {
            texts: [read_or_empty(&user_excludes), read_or_empty(&info_exclude)],
            ignore_case: git.as_ref().is_some_and(|git| git.is_on("core.ignoreCase")),
        };

        files.extend(git.iter().flat_map(Git::config_files).map(Path::to_owned));
        files.push(user_excludes);
        files.sort_unstable();
        files.dedup();
        files.retain(|file| !file.is_dir());
        let read_from = files.into_iter().map(|file| (file.clone(), Version::of(&file, began))).collect();
        Repository { root: root.to_owned(), excludes, tracked, failure, read_from }
    }

    pub fn is_current(&self) -> bool {
        self.read_from.iter().all(|(file, version)| version.is_current(file))
    }

    /// Whether the index has this file, or any file below this folder.
    pub fn tracks(&self, path: &Path) -> bool {
        let Ok(relative) = path.strip_prefix(&self.root) else { return false };
        self.tracked.binary_search(&Stamp::digest(path_bytes(relative))).is_ok()
    }

    pub fn tracks_the_same(&self, other: &Repository) -> bool {
        self.tracked == other.tracked
    }
}

/// Where git keeps this worktree's index, and what all worktrees of the clone share.
fn git_folders(root: &Path) -> (PathBuf, PathBuf) {
    let mut own = root.join(".git");
    if let Some(pointer) = read_or_empty(&own).strip_prefix("gitdir:") {
        own = root.join(pointer.trim());
    }
    let common = own.join(read_or_empty(&own.join("commondir")).trim());
    (own, common)
}

fn digests(listed: &[u8]) -> Vec<Stamp> {
    let mut digests = Vec::new();
    let mut previous: &[u8] = &[];
    for name in names(listed) {
        digests.push(Stamp::digest(name));
        // The list is sorted, so most folders were met with the file before.
        let new_folders =
            memchr::memrchr_iter(b'/', name).take_while(|end| !previous.starts_with(&name[..=*end]));
        digests.extend(new_folders.map(|end| Stamp::digest(&name[..end])));
        previous = name;
    }
    digests.sort_unstable();
    digests.shrink_to_fit();
    digests
}
