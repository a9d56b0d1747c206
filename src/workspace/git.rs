//! The few questions that only git can answer.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::text::Text;

/// Git's output, if it succeeds.
fn git<S: AsRef<OsStr>>(repository: &Path, arguments: impl IntoIterator<Item = S>) -> Option<Vec<u8>> {
    let mut command = Command::new("git");
    // A file system monitor is a program that the repository's own config names.
    command
        .args(["-c", "core.fsmonitor=false", "--literal-pathspecs", "--no-optional-locks"])
        .args(arguments);
    let done = command.current_dir(repository).stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
    done.status.success().then_some(done.stdout)
}

pub fn committed_text(path: &Path) -> Option<Text> {
    let repository = super::paths::repository_of(path)?;
    let mut object = std::ffi::OsString::from("HEAD:");
    object.push(path.strip_prefix(repository).ok()?);
    Text::decode(git(repository, [OsStr::new("cat-file"), OsStr::new("blob"), &object])?, path).ok()
}

/// The index entries of those `files` that are tracked, content ids included. `None` if git cannot tell.
pub fn tracked(repository: &Path, files: &[&Path]) -> Option<String> {
    let options = ["ls-files", "--stage", "--recurse-submodules", "--"].map(OsStr::new);
    let listed = git(repository, options.into_iter().chain(files.iter().map(|file| file.as_os_str())))?;
    Some(String::from_utf8_lossy(&listed).trim().to_owned())
}

/// Files that differ from the index or are not in it, ignored ones aside.
pub fn unstaged(repository: &Path) -> Vec<PathBuf> {
    let listed = git(repository, ["ls-files", "-z", "--modified", "--others", "--exclude-standard"])
        .unwrap_or_default();
    listed
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
        .map(|name| repository.join(OsStr::from_bytes(name)))
        .collect()
}
