//! Where lspipe keeps its own files: in the user's folders, not the project's.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::platform::files;

/// FNV-1a. Stored names and shards depend on it, so it cannot be the standard library's changing hash.
pub fn stable_hash(bytes: impl AsRef<[u8]>) -> u64 {
    bytes
        .as_ref()
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
}

pub fn key_of(folder: &Path) -> String {
    format!("{:016x}", stable_hash(folder.as_os_str().as_encoded_bytes()))
}

/// An XDG base directory, such as `XDG_STATE_HOME` with the default `.local/state`.
pub fn base_folder(variable: &str, default: &str) -> PathBuf {
    match std::env::var_os(variable).map(PathBuf::from) {
        Some(set) if set.is_absolute() => set,
        _ => std::env::home_dir().unwrap_or_else(|| "/".into()).join(default),
    }
}

/// lspipe's folder in an XDG base directory.
pub fn user_folder(variable: &str, default: &str) -> PathBuf {
    base_folder(variable, default).join("lspipe")
}

/// The folder of a workspace's trust record and edit journal.
pub fn state_folder(workspace: &Path) -> PathBuf {
    user_folder("XDG_STATE_HOME", ".local/state").join(key_of(workspace))
}

/// What stands in for the base directories where the home cannot be written, as in a harness's sandbox.
pub fn spare_base() -> PathBuf {
    std::env::temp_dir().join(format!("lspipe-{}-home", files::user()))
}

/// Makes `spare_base`. Another user may have got there first.
pub fn prepare_spare_base() -> io::Result<PathBuf> {
    let base = spare_base();
    create_private(&base)?;
    files::check_private(&base).map(|()| base)
}

/// Makes the folder if it can. Only trying tells, since a sandbox need not show in modes or mounts.
pub fn can_write_in(folder: &Path) -> bool {
    create_private(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok()
}

/// What stands in for `XDG_CACHE_HOME`, if that cannot be written.
pub fn spare_cache_base() -> Option<&'static Path> {
    static BASE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        if can_write_in(&user_folder("XDG_CACHE_HOME", ".cache")) {
            return None;
        }
        Some(prepare_spare_base().ok()?.join("cache"))
    });
    BASE.as_deref()
}

/// lspipe's folder for caches, or what stands in for it.
pub fn cache_folder() -> PathBuf {
    spare_cache_base().map_or_else(|| user_folder("XDG_CACHE_HOME", ".cache"), |spare| spare.join("lspipe"))
}

pub fn create_private(folder: &Path) -> io::Result<()> {
    files::create_private_folder(folder)
}

/// Replaces a file in one step. A new one gets `mode`, less the umask.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let permissions = files::permissions(mode);
    let mut file =
        tempfile::Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
