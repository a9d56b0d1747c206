//! What a process's environment comes to for its servers.
//!
//! A harness starts the MCP server, the hook and the shell with different variables. They can share servers
//! all the same if the same programs, config and toolchain settings result.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;

use super::listings;
use crate::config::Layers;
use crate::config::toolchains::toolchain_variables;
use crate::workspace::stamp::Stamp;
use crate::workspace::store::base_folder;

const BASE_FOLDERS: [(&str, &str); 4] = [
    ("HOME", ""),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

#[derive(Hash)]
pub struct Environment {
    base_folders: [PathBuf; 4],
    variables: BTreeMap<OsString, OsString>,
    /// Each server and toolchain that is on `PATH`, with the folder in which it is found first.
    programs: BTreeMap<String, PathBuf>,
}

impl Environment {
    /// `config` is `None` if it is broken. `build` is the stamp of this program.
    pub fn of(config: Option<&Layers>, build: Option<Stamp>) -> Environment {
        let of_toolchains: Vec<_> = toolchain_variables().collect();
        let shapes_answers = |name: &str| name.starts_with("LSPIPE_") || of_toolchains.contains(&name);
        let configured = config.iter().flat_map(|config| config.programs());
        Environment {
            base_folders: BASE_FOLDERS.map(|(variable, default)| base_folder(variable, default)),
            variables: std::env::vars_os()
                .filter(|(name, _)| name.to_str().is_some_and(shapes_answers))
                .collect(),
            programs: locate(configured.filter(|name| !name.contains('/')).collect(), build),
        }
    }
}

/// Looks for the programs that lspipe knows, and those that are `configured`.
fn locate(configured: Vec<&str>, build: Option<Stamp>) -> BTreeMap<String, PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    // Version managers give each shell a link of its own to one folder.
    let mut folders: Vec<_> =
        std::env::split_paths(&path).filter_map(|folder| folder.canonicalize().ok()).collect();
    let mut seen = HashSet::new();
    folders.retain(|folder| seen.insert(folder.clone()));

    let mut found = BTreeMap::new();
    for (folder, known) in folders.iter().zip(listings::known_programs(&folders, build)) {
        for name in known.iter().map(String::as_str).chain(configured.iter().copied()) {
            if !found.contains_key(name) && which::which(folder.join(name)).is_ok() {
                found.insert(name.to_owned(), folder.clone());
            }
        }
    }
    found
}
