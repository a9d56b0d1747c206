//! The files of a commit or of the index, where they differ from the disk's.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::git::{self, Git};
use super::paths;
use super::text::{MAX_FILE_BYTES, read_bytes};
use crate::error::{Code, Result, fail};
use crate::platform::files::path_from_bytes;

/// Few enough for any system's limit on a command line.
const PATHS_PER_COMMAND: usize = 200;
const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// A file's bytes, or `None` if it is absent.
pub type Version = Option<Arc<Vec<u8>>>;

/// A file that cannot be read is as good as absent to those that use it.
pub fn on_disk(path: &Path) -> Version {
    read_bytes(path, MAX_FILE_BYTES).ok().map(Arc::new)
}

/// What git holds at a path. A string is an object's id.
#[derive(Clone, PartialEq)]
pub enum Stored {
    Absent,
    File(String),
    Link(String),
    Submodule,
}

pub type Listing = BTreeMap<PathBuf, Stored>;

/// What is written in the symlink at each path, or `None` where there is none.
pub type WrittenLinks = BTreeMap<PathBuf, Option<PathBuf>>;

pub struct Versions {
    git: Git,
    root: PathBuf,
    /// In place of the repository's own.
    pub index: Option<PathBuf>,
}

/// One entry of a diff.
struct Difference {
    path: PathBuf,
    old: Stored,
    new: Stored,
    is_unmerged: bool,
}

impl Stored {
    fn of(mode: &str, id: &str) -> Stored {
        match mode {
            "100644" | "100755" => Stored::File(id.to_owned()),
            "120000" => Stored::Link(id.to_owned()),
            "160000" => Stored::Submodule,
            _ => Stored::Absent,
        }
    }
}

impl Versions {
    pub fn open(root: &Path) -> Result<Versions> {
        if !paths::is_repository(root) {
            fail!(BadRequest, "{} is not in a git repository", root.display());
        }
        Ok(Versions { git: Git::open(root)?, root: root.to_owned(), index: None })
    }

    fn run(&self, subcommand: &str, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut command = self.git.command(subcommand)?;
        command.envs(self.index.iter().map(|index| ("GIT_INDEX_FILE", index)));
        git::output(command.args(arguments))
    }

    fn line(&self, subcommand: &str, arguments: &[&str]) -> Option<String> {
        Some(String::from_utf8_lossy(self.run(subcommand, arguments).ok()?.trim_ascii()).into_owned())
    }

    /// The id of the commit that `name` leads to.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.line("rev-parse", &["--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
    }

    /// Before the first commit, that is a tree with no files.
    pub fn head_or_nothing(&self) -> String {
        self.commit("HEAD").unwrap_or_else(|| match self.line("rev-parse", &["--show-object-format"]) {
            Some(format) if format == "sha256" => EMPTY_TREE_SHA256.to_owned(),
            _ => EMPTY_TREE_SHA1.to_owned(),
        })
    }

    /// Where HEAD's history and that of `name` part.
    pub fn merge_base(&self, name: &str) -> Result<String> {
        let other = self.commit(name);
        if let Some(base) = other.as_ref().and_then(|other| self.line("merge-base", &[other, "HEAD"])) {
            return Ok(base);
        }
        let is_shallow = self.line("rev-parse", &["--is-shallow-repository"]).as_deref() == Some("true");
        match other {
            _ if is_shallow => fail!(
                BadRequest,
                "This clone is shallow, and lacks the merge base of `{name}` and HEAD. Fetch it with: \
                 git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
            ),
            None => fail!(BadRequest, "Git knows no commit `{name}`"),
            Some(_) => fail!(BadRequest, "`{name}` and HEAD have no commit in common"),
        }
    }

    fn diff(&self, arguments: &[&str]) -> Result<Vec<Difference>> {
        let options = ["--raw", "-z", "--no-renames", "--no-abbrev"];
        let listed = self.run("diff-index", &[&options, arguments, &["--"]].concat())?;
        let mut fields = git::names(&listed);
        let mut differences = Vec::new();
        while let (Some(header), Some(name)) = (fields.next(), fields.next()) {
            let header = String::from_utf8_lossy(header);
            let parts: Vec<_> = header.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, status] = parts[..] else {
                fail!(Internal, "Cannot read this line of git's diff: {header}");
            };
            differences.push(Difference {
                path: self.root.join(path_from_bytes(name)),
                old: Stored::of(old_mode, old_id),
                new: Stored::of(new_mode, new_id),
                is_unmerged: status == "U",
            });
        }
        Ok(differences)
    }

    /// What `commit` holds wherever the disk may differ. An untracked file counts if it `is_source`.
    pub fn unlike_disk(&self, commit: &str, is_source: impl Fn(&Path) -> bool) -> Result<Listing> {
        let untracked = self.run("ls-files", &["-z", "--others", "--exclude-standard"])?;
        let untracked = git::names(&untracked).map(|name| self.root.join(path_from_bytes(name)));
        let own = untracked.filter(|path| (path.is_file() || path.is_symlink()) && is_source(path));
        let mut listing: Listing = own.map(|path| (path, Stored::Absent)).collect();
        listing.extend(self.diff(&[commit])?.into_iter().map(|each| (each.path, each.old)));
        Ok(listing)
    }

    /// What the index holds where it differs from `commit`.
    pub fn staged(&self, commit: &str) -> Result<Listing> {
        let differences = self.diff(&["--cached", "--ita-invisible-in-index", commit])?;
        if let Some(conflict) = differences.iter().find(|each| each.is_unmerged) {
            fail!(BadRequest, "{} is not merged yet. Resolve it and stage it.", conflict.path.display());
        }
        Ok(differences.into_iter().map(|each| (each.path, each.new)).collect())
    }

    /// What `commit` holds at each of these paths.
    pub fn look_up(&self, commit: &str, files: &[PathBuf]) -> Result<Listing> {
        let mut listing: Listing = files.iter().map(|file| (file.clone(), Stored::Absent)).collect();
        let inside: Vec<_> = files.iter().filter_map(|file| file.strip_prefix(&self.root).ok()).collect();
        for chunk in inside.chunks(PATHS_PER_COMMAND) {
            let options = ["-z", commit, "--"].map(OsStr::new);
            let names = chunk.iter().map(|name| name.as_os_str());
            for entry in git::names(&self.git.run("ls-tree", options.into_iter().chain(names))?) {
                let Some(tab) = memchr::memchr(b'\t', entry) else { continue };
                let header = String::from_utf8_lossy(&entry[..tab]);
                if let [mode, _, id] = header.split(' ').collect::<Vec<_>>()[..] {
                    listing.insert(self.root.join(path_from_bytes(&entry[tab + 1..])), Stored::of(mode, id));
                }
            }
        }
        Ok(listing)
    }

    /// The files of a listing. Its symlinks and submodules are left out.
    pub fn read(&self, listing: &Listing) -> Result<BTreeMap<PathBuf, Version>> {
        let (mut versions, mut wanted) = (BTreeMap::new(), Vec::new());
        for (path, stored) in listing {
            match stored {
                Stored::Absent => drop(versions.insert(path.clone(), None)),
                Stored::File(id) => wanted.push((path, id.as_str())),
                Stored::Link(_) | Stored::Submodule => {}
            }
        }
        for ((path, _), bytes) in wanted.iter().zip(self.objects(&wanted)?) {
            versions.insert(path.to_path_buf(), Some(Arc::new(bytes)));
        }
        Ok(versions)
    }

    /// The symlinks in which a listing and the disk differ, as the listing has them.
    pub fn links(&self, listing: &Listing) -> Result<WrittenLinks> {
        let (mut links, mut wanted) = (WrittenLinks::new(), Vec::new());
        for (path, stored) in listing {
            match stored {
                Stored::Link(id) => wanted.push((path, id.as_str())),
                _ => drop(links.insert(path.clone(), None)),
            }
        }
        for ((path, _), target) in wanted.iter().zip(self.objects(&wanted)?) {
            links.insert(path.to_path_buf(), Some(path_from_bytes(target)));
        }
        links.retain(|path, target| *target != path.read_link().ok());
        Ok(links)
    }

    /// The bytes of each object. The paths only name them in an error.
    fn objects(&self, wanted: &[(&PathBuf, &str)]) -> Result<Vec<Vec<u8>>> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let write_ids = || {
            let mut ids = tempfile::tempfile()?;
            ids.write_all(wanted.iter().flat_map(|(_, id)| [id, "\n"]).collect::<String>().as_bytes())?;
            ids.rewind().map(|()| ids)
        };
        let ids = write_ids().map_err(|cause| {
            Code::UnreadableFile.because(format!("Cannot write a temporary file: {cause}"))
        })?;
        let output = git::output(self.git.command("cat-file")?.arg("--batch").stdin(ids))?;
        let (mut rest, mut objects) = (&output[..], Vec::new());
        for (path, _) in wanted {
            let Some((bytes, after)) = split_object(rest) else {
                fail!(
                    UnreadableFile,
                    "This clone lacks the earlier text of {}. In a partial clone, `git diff` against \
                     that commit fetches it.",
                    path.display()
                );
            };
            objects.push(bytes.to_vec());
            rest = after;
        }
        Ok(objects)
    }
}

/// Where a listing and the disk differ in a submodule.
pub fn submodules(listing: &Listing) -> Vec<PathBuf> {
    let found =
        listing.iter().filter(|(path, stored)| **stored == Stored::Submodule || paths::is_repository(path));
    found.map(|(path, _)| path.clone()).collect()
}

/// The first object in the output of `cat-file --batch`, and what follows it. `None` if it is missing.
fn split_object(output: &[u8]) -> Option<(&[u8], &[u8])> {
    let (header, rest) = output.split_at(memchr::memchr(b'\n', output)? + 1);
    let size = str::from_utf8(header).ok()?.split_whitespace().nth(2)?.parse().ok()?;
    let (bytes, rest) = rest.split_at_checked(size)?;
    Some((bytes, rest.get(1..)?))
}
