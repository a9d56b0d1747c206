//! A cloned repository starts no program of its own choice until the user has agreed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use super::grant::Grant;
use super::launch::LaunchPlan;
use crate::error::{Code, Result, fail};
use crate::printing::printable;
use crate::workspace::{git, paths, replica, store};

const VERSION: u32 = 1;

#[derive(Deserialize, Serialize)]
struct Record {
    version: u32,
    grants: Vec<Grant>,
}

fn record_path(workspace: &Path) -> PathBuf {
    store::state_folder(workspace).join("trust.json")
}

/// What starting this server needs the user to agree to.
pub fn needs(launch: &LaunchPlan) -> Vec<Grant> {
    let programs = launch.programs();
    let mut needed = launch.config.asks.clone();
    let mut repositories: Vec<_> =
        programs.iter().filter_map(|file| paths::repository_of(file.parent()?)).collect();
    repositories.retain(|repository| repository.starts_with(&launch.workspace));
    repositories.sort_unstable();
    repositories.dedup();
    for repository in repositories {
        let inside: Vec<_> =
            programs.iter().map(PathBuf::as_path).filter(|file| file.starts_with(repository)).collect();
        let asks = match git::tracked(repository, &inside) {
            Some(entries) if entries.is_empty() => continue,
            Some(entries) => format!("a program that the repository itself tracks ({entries})"),
            None => format!(
                "the program {}, and git cannot tell whether the repository tracks it",
                inside[0].display()
            ),
        };
        needed.push(Grant { file: repository.to_owned(), asks });
    }
    needed
}

/// A record that is missing or unreadable grants nothing, and nor does one that the project brought along.
fn granted(workspace: &Path) -> Vec<Grant> {
    let path = record_path(workspace);
    let Ok(bytes) = std::fs::read(&path) else { return Vec::new() };
    match serde_json::from_slice::<Record>(&bytes) {
        Ok(record) if record.version == VERSION && !git::came_with(workspace, &path) => record.grants,
        _ => Vec::new(),
    }
}

pub fn check(launch: &LaunchPlan) -> Result<()> {
    insist_on(needs(launch), launch, &launch.workspace)
}

/// For a server in the scratch copy below `top`. It may run what the original may, and none of the
/// `replaced` files, which nobody has agreed to.
pub fn check_copy(launch: &LaunchPlan, top: &Path, replaced: &HashSet<PathBuf>) -> Result<()> {
    if let Some(program) = launch.programs().iter().find(|program| replaced.contains(*program)) {
        fail!(
            Untrusted,
            "Not starting {}, because it would run another version of {}. If you trust that, pass --trust.",
            printable(launch.name()),
            replica::original_of(top, program).display()
        );
    }
    let as_original = |grant: Grant| Grant { file: replica::original_of(top, &grant.file), ..grant };
    let needed = needs(launch).into_iter().map(as_original).collect();
    insist_on(needed, launch, &replica::original_of(top, &launch.workspace))
}

fn insist_on(mut needed: Vec<Grant>, launch: &LaunchPlan, workspace: &Path) -> Result<()> {
    if !needed.is_empty() {
        let granted = granted(workspace);
        needed.retain(|grant| !granted.contains(grant));
    }
    if !needed.is_empty() {
        let listed: String = needed.iter().map(|grant| format!("\n- {grant}")).collect();
        fail!(
            Untrusted,
            "Not starting {}, because this project could choose what runs:{listed}\n\
             If you trust it, run `lspipe trust` in {} or pass --trust.",
            printable(launch.name()),
            workspace.display()
        );
    }
    Ok(())
}

/// Replaces all that was granted before.
pub fn grant(workspace: &Path, grants: Vec<Grant>) -> Result<()> {
    let path = record_path(workspace);
    if git::came_with(workspace, &path) {
        fail!(
            ConfigError,
            "The trust record {} lies in the repository and may have come with it, so it would not count. \
             Set XDG_STATE_HOME to a folder outside it, or pass --trust.",
            path.display()
        );
    }
    let write = || {
        store::create_private(&store::state_folder(workspace))?;
        store::replace(&path, &serde_json::to_vec_pretty(&Record { version: VERSION, grants })?, 0o600)
    };
    write().map_err(|cause| Code::ConfigError.because(format!("Cannot write {}: {cause}", path.display())))
}
