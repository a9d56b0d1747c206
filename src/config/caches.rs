//! The folders in which servers and compilers keep what they have worked out for a project.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::launch::LaunchPlan;
use crate::error::{Code, Result};
use crate::wait;
use crate::workspace::paths;
use crate::workspace::store::create_private;

/// In each cache folder, the file that names its project.
const OWNER: &str = "project";

/// Makes the cache folder of a server and project. A new one also clears away those of deleted projects.
pub fn prepare(launch: &LaunchPlan) -> Result<PathBuf> {
    let folder = launch.cache_folder();
    if folder.join(OWNER).exists() {
        return Ok(folder);
    }
    create_private(&folder)
        .and_then(|()| fs::write(folder.join(OWNER), paths::to_uri(&launch.root)))
        .map_err(|cause| {
            Code::ServerFailed.because(format!(
                "Cannot keep {}'s cache in {} ({cause}). Set XDG_CACHE_HOME to a writable folder.",
                launch.name(),
                folder.display()
            ))
        })?;
    let all = folder.with_file_name("");
    wait::spawn("sweep", move || {
        for entry in all.read_dir().into_iter().flatten().flatten() {
            let _ = remove_if_orphaned(&entry.path());
        }
    })?;
    Ok(folder)
}

fn remove_if_orphaned(folder: &Path) -> io::Result<()> {
    let project = paths::from_uri(&fs::read_to_string(folder.join(OWNER))?);
    if project.is_none_or(|project| project.try_exists().unwrap_or(true)) {
        return Ok(());
    }
    // The owner goes last, so that a sweep that is cut short is finished by the next.
    for entry in folder.read_dir()?.flatten().filter(|entry| entry.path().is_dir()) {
        fs::remove_dir_all(entry.path())?;
    }
    fs::remove_dir_all(folder)
}
