//! Installing tested servers for one user, with that user's own package clients.
//!
//! What must hold: a server's folder is whole or absent. Virtualenvs and conda prefixes cannot be moved,
//! so each is built where it will stay, under a name of its own, and then the server's name is made a
//! link to it in one step. A build that no link leads to is removed by the next install.

mod build;
mod recipe;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::config::catalogue::ServerSpec;
use crate::config::program::installed_folder;
use crate::error::{Code, Error, Result};
use crate::platform::writing;
use recipe::{Step, Way, ways_of};

/// Beside the servers' links.
const BUILDS: &str = ".builds";
/// In a build, the way that it was made.
const STAMP: &str = "recipe.json";

/// What an install tells of as it goes.
pub enum Event<'a> {
    Waiting,
    /// These packages are being fetched.
    Started(&'a str),
    /// A line from a package client.
    Said(&'a str),
}

/// Whether it is installed as the catalogue now asks.
pub fn is_installed(server: &ServerSpec) -> bool {
    let folder = installed_folder(server);
    let stamp = fs::read(folder.join(STAMP)).unwrap_or_default();
    // A link may lead to a toolchain or an interpreter that has since been removed.
    let is_whole = folder
        .join("bin")
        .read_dir()
        .is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(|entry| entry.path().exists())));
    let has_lost_python = folder.join("venv").exists() && !folder.join("venv/bin/python").exists();
    is_whole && !has_lost_python && ways_of(server).iter().any(|way| stamp_of(way) == stamp)
}

fn stamp_of(way: &Way) -> Vec<u8> {
    serde_json::to_vec(way).unwrap_or_default()
}

/// The commands that an install would begin with, or why there are none on this machine.
pub fn commands(server: &ServerSpec) -> Result<Vec<String>> {
    let mut lacking = Vec::new();
    for way in ways_of(server) {
        match way.steps(&installed_folder(server)) {
            Ok(steps) => return Ok(steps.iter().map(Step::to_string).collect()),
            Err(client) => lacking.push(client),
        }
    }
    let cause = if lacking.is_empty() {
        "lspipe installs only the servers that it is tested with.".to_owned()
    } else {
        format!("It needs {} on PATH.", lacking.join(", or else "))
    };
    Err(not_installed(server, &cause))
}

/// Tries each way that this machine has the clients for. Returns the server's folder.
pub fn install(server: &ServerSpec, report: &dyn Fn(Event)) -> Result<PathBuf> {
    commands(server)?;
    let link = installed_folder(server);
    let builds = link.with_file_name(BUILDS);
    let cannot_write = |cause: io::Error| {
        let advice = "Set XDG_DATA_HOME to a writable folder.";
        not_installed(server, &format!("Cannot write {}: {cause}. {advice}", link.display()))
    };
    let _lock = lock(&builds, report).map_err(cannot_write)?;
    sweep(&builds);
    // Whoever held the lock may have been installing the same.
    if is_installed(server) {
        return Ok(link);
    }
    let mut failures = Vec::new();
    for way in ways_of(server) {
        let prefix = format!("{}-", server.name);
        let build = tempfile::Builder::new().prefix(&prefix).tempdir_in(&builds).map_err(cannot_write)?;
        let Ok(steps) = way.steps(build.path()) else { continue };
        report(Event::Started(&way.packages()));
        if let Err(failure) =
            build::fill(build.path(), server, way, &steps, &|line| report(Event::Said(line)))
        {
            failures.push(failure.message);
            continue;
        }
        fs::write(build.path().join(STAMP), stamp_of(way)).map_err(cannot_write)?;
        let switched = switch(&link, &build.keep());
        sweep(&builds);
        return switched.map(|()| link.clone()).map_err(cannot_write);
    }
    Err(not_installed(server, &failures.join("\n")))
}

fn not_installed(server: &ServerSpec, cause: &str) -> Error {
    let (name, by_hand) = (&server.name, &server.install);
    Code::ServerNotFound.because(format!("Cannot install {name}. {cause}\nTo install it yourself: {by_hand}"))
}

fn lock(builds: &Path, report: &dyn Fn(Event)) -> io::Result<File> {
    fs::create_dir_all(builds)?;
    let folder = File::open(builds)?;
    if folder.try_lock().is_err() {
        report(Event::Waiting);
        folder.lock()?;
    }
    Ok(folder)
}

/// Makes `link` lead to `build`, whatever it led to before.
fn switch(link: &Path, build: &Path) -> io::Result<()> {
    let new = build.join("link");
    writing::create_link(&Path::new(BUILDS).join(build.file_name().unwrap_or_default()), &new)?;
    fs::rename(new, link)
}

/// Removes the builds that were replaced or cut short.
fn sweep(builds: &Path) {
    let Some(Ok(links)) = builds.parent().map(Path::read_dir) else { return };
    let targets: Vec<_> = links.flatten().filter_map(|link| link.path().read_link().ok()).collect();
    for build in builds.read_dir().into_iter().flatten().flatten() {
        if !targets.iter().any(|target| target.ends_with(build.file_name())) {
            let _ = fs::remove_dir_all(build.path());
        }
    }
}
