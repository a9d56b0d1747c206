//! One spelling for each file: absolute, with symlinks resolved.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::platform::files::{inode, path_bytes, path_from_bytes};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn to_uri(path: &Path) -> String {
    format!("file://{}", encode(path))
}

pub fn encode(path: &Path) -> impl std::fmt::Display {
    percent_encode(path_bytes(path), ESCAPED)
}

/// The path of a `file:` URI, however much or little of it is escaped.
pub fn from_uri(uri: &str) -> Option<PathBuf> {
    let (scheme, rest) = uri.split_once(':')?;
    let path = match rest.strip_prefix("//") {
        Some(hosted) => hosted.strip_prefix("localhost").unwrap_or(hosted),
        None => rest,
    };
    if !scheme.eq_ignore_ascii_case("file") || !path.starts_with('/') {
        return None;
    }
    Some(path_from_bytes(percent_decode_str(path).collect::<Vec<_>>()))
}

/// Resolves symlinks as far as the path exists.
pub fn real(path: &Path) -> PathBuf {
    if let Ok(resolved) = path.canonicalize() {
        return resolved;
    }
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}

/// Without `.` and `..`, going by its spelling alone.
pub fn normalized(path: &Path) -> PathBuf {
    resolved(Path::new(""), path)
}

/// Where `written` leads from `folder`, going by its spelling alone.
pub fn resolved(folder: &Path, written: impl AsRef<Path>) -> PathBuf {
    let mut path = folder.to_owned();
    for part in written.as_ref().components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                path.pop();
            }
            name => path.push(name),
        }
    }
    path
}

/// The same place below `to` as `path`, which must be at or below `from`, has there.
pub fn rebased(path: &Path, from: &Path, to: &Path) -> PathBuf {
    to.components().chain(path.components().skip(from.components().count())).collect()
}

/// Whether a path is a symlink or passes one.
pub fn is_alias(path: &Path) -> bool {
    path.is_symlink() || real(path) != path
}

/// As `real`, but a final symlink stands for itself.
pub fn real_parent(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => real(path),
    }
}

/// `path` as seen from the folder `base`, or as it is if they share nothing.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared <= 1 && base.parent().is_some() {
        return path.to_owned();
    }
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// What tells a folder from a later one of the same name.
pub fn identity(folder: &Path) -> Option<u64> {
    folder.metadata().ok().as_ref().map(inode)
}

/// Replaces a first component `~` by the home directory.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// The home directory and the folders above it are nobody's project, unless they are a repository.
pub fn is_too_broad(folder: &Path) -> bool {
    let holds_home =
        folder.parent().is_none() || std::env::home_dir().is_some_and(|home| real(&home).starts_with(folder));
    holds_home && !is_repository(folder)
}

/// Whether it is the top of a repository or worktree.
pub fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// The nearest repository or worktree that holds `path`.
pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| is_repository(folder))
}

/// Git keeps a submodule's data in its parent's `.git/modules`, and a worktree's in `.git/worktrees`.
pub fn is_submodule(repository: &Path) -> bool {
    std::fs::read_to_string(repository.join(".git"))
        .is_ok_and(|pointer| pointer.rfind("/modules/") > pointer.rfind("/worktrees/"))
}

const PACKAGE_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "bower_components"];

/// The entries that `holds_packages` asks about.
pub const PACKAGE_MARKERS: [&str; 4] = [VIRTUALENV, VENDORED_CRATE, GO_VENDOR, COMPOSER_VENDOR];
const VIRTUALENV: &str = "pyvenv.cfg";
const VENDORED_CRATE: &str = ".cargo-checksum.json";
const GO_VENDOR: &str = "modules.txt";
const COMPOSER_VENDOR: &str = "autoload.php";

/// Whether a folder holds installed packages. `has` tells whether it has an entry of some name.
pub fn holds_packages(name: &OsStr, has: impl Fn(&str) -> bool) -> bool {
    PACKAGE_FOLDERS.iter().any(|known| name == *known)
        || has(VIRTUALENV)
        || has(VENDORED_CRATE)
        || (name == "vendor" && (has(GO_VENDOR) || has(COMPOSER_VENDOR)))
}

/// The folder of installed packages that `folder` is, or of which it is a scope such as `@types`.
/// The entries of either are whole packages.
pub fn package_list(folder: &Path) -> Option<&Path> {
    let is_scope = path_bytes(folder.file_name()?.as_ref()).starts_with(b"@");
    let packages = if is_scope { folder.parent()? } else { folder };
    if holds_packages(packages.file_name()?, |_| false) { Some(packages) } else { None }
}

/// The outermost folder of installed packages that holds `path`, looking no higher than `top`.
pub fn packages_folder<'a>(path: &'a Path, top: &Path) -> Option<&'a Path> {
    let folders = path.ancestors().take_while(|folder| *folder != top);
    folders
        .filter(|folder| {
            holds_packages(folder.file_name().unwrap_or_default(), |name| folder.join(name).exists())
        })
        .last()
}

/// Whether a file outside the workspace belongs to a toolchain or a package cache.
pub fn looks_installed(path: &Path) -> bool {
    const PLACES: [&str; 9] = [
        "/.cargo/registry/",
        "/.cargo/git/",
        "/rustlib/src/",
        "/pkg/mod/",
        "/lib/python3",
        "/usr/include/",
        "/usr/lib/",
        "/usr/local/go/",
        "/usr/local/include/",
    ];
    let spelled = path.to_string_lossy();
    PLACES.iter().any(|place| spelled.contains(place)) || packages_folder(path, Path::new("/")).is_some()
}

/// The entries of a sorted map at and below `folder`.
pub fn below<'a, V>(
    map: &'a std::collections::BTreeMap<PathBuf, V>,
    folder: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a V)> {
    use std::ops::Bound;
    map.range::<Path, _>((Bound::Included(folder), Bound::Unbounded))
        .take_while(move |(path, _)| path.starts_with(folder))
}

/// For `#[serde(serialize_with)]`: a name that is not UTF-8 must not cost the whole reply.
pub fn serialize<S: serde::Serializer>(path: &impl AsRef<Path>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.as_ref().to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_uri_gives_the_same_path() {
        let path = Path::new("/a b/[id]/é@x#.ts");
        assert_eq!(to_uri(path), "file:///a%20b/%5Bid%5D/%C3%A9%40x%23.ts");
        for uri in [
            &to_uri(path),
            "file:///a b/[id]/é@x#.ts",
            "FILE:/a%20b/[id]/%c3%a9@x%23.ts",
            "file://localhost/a b/[id]/é@x#.ts",
        ] {
            assert_eq!(from_uri(uri).as_deref(), Some(path), "{uri}");
        }
        assert_eq!(from_uri("jdt://contents/String.class"), None);
        assert_eq!(from_uri("file://elsewhere/a"), None);
    }

    #[test]
    fn relative_paths_climb_only_within_a_shared_tree() {
        let seen = |path: &str, base: &str| relative(Path::new(path), Path::new(base));
        assert_eq!(seen("/w/a/b.rs", "/w"), Path::new("a/b.rs"));
        assert_eq!(seen("/w/a/b.rs", "/w/c"), Path::new("../a/b.rs"));
        assert_eq!(seen("/usr/a.h", "/w/c"), Path::new("/usr/a.h"));
    }
}
