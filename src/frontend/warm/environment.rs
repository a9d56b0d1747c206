//! What a process's environment comes to for its servers.
//!
//! A harness starts the MCP server, the hook and the shell with different variables. They can share servers
//! all the same if the same programs, config and toolchain settings result.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;

use crate::config::Config;
use crate::config::toolchains::{TOOLCHAINS, toolchain_variables};
use crate::session::Setup;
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
    programs: BTreeMap<OsString, PathBuf>,
}

impl Environment {
    pub fn of(setup: &Setup) -> Environment {
        let config = Config::load(setup.workspace(), &setup.root, setup.config.as_deref()).ok();
        let servers = config.iter().flat_map(|config| &config.servers);
        let names = servers.filter_map(|server| server.command.first()).map(String::as_str).chain(TOOLCHAINS);
        Environment {
            base_folders: BASE_FOLDERS.map(|(variable, default)| base_folder(variable, default)),
            variables: std::env::vars_os()
                .filter(|(name, _)| name.to_str().is_some_and(shapes_answers))
                .collect(),
            programs: locate(names.collect()),
        }
    }
}

fn shapes_answers(name: &str) -> bool {
    name.starts_with("LSPIPE_") || toolchain_variables().any(|known| known == name)
}

/// One listing of each folder costs less than a look for each name in it.
fn locate(mut names: BTreeSet<&str>) -> BTreeMap<OsString, PathBuf> {
    let mut found = BTreeMap::new();
    let mut seen = BTreeSet::new();
    for folder in std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()) {
        // Version managers give each shell a link of its own to one folder.
        let Ok(folder) = folder.canonicalize() else { continue };
        if !seen.insert(folder.clone()) {
            continue;
        }
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            if let Some(text) = name.to_str()
                && names.contains(text)
                && which::which(entry.path()).is_ok()
            {
                names.remove(text);
                found.insert(name, folder.clone());
            }
        }
    }
    found
}
