//! Which server serves a file, and how to start it. Knows nothing of running servers.

pub mod catalogue;
mod entry;
mod files;
pub mod launch;
pub mod marker;
pub mod options;
pub mod pyright;
pub mod routing;
pub mod server;
pub mod trust;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Result;
use server::ServerConfig;

/// Every server, with the config files of one workspace laid over the catalogue.
#[derive(PartialEq)]
pub struct Config {
    pub servers: Vec<Arc<ServerConfig>>,
    /// What was read but had no effect.
    pub warnings: Vec<String>,
    pub workspace: PathBuf,
    /// Where `root_markers` and relative commands are looked for.
    pub working_directory: PathBuf,
}

impl Config {
    /// Whether both would start the same servers, whatever their working directories.
    pub fn acts_like(&self, other: &Config) -> bool {
        let local = |config: &Config, server: &ServerConfig| {
            let here = &config.working_directory;
            let program =
                server.command.first().filter(|name| name.contains('/')).map(|name| here.join(name));
            (config.allows_start(server), program.filter(|path| path.exists()))
        };
        self.servers == other.servers
            && self.servers.iter().all(|server| local(self, server) == local(other, server))
    }

    pub fn load(workspace: &Path, working_directory: &Path, explicit: Option<&Path>) -> Result<Config> {
        let mut servers = ServerConfig::built_in();
        let mut warnings = Vec::new();
        for file in files::find(workspace, working_directory, explicit) {
            match file.read(&mut warnings)? {
                files::Contents::AllDisabled => servers.iter_mut().for_each(|server| server.disabled = true),
                files::Contents::Entries(entries) => {
                    entries.iter().try_for_each(|entry| server::apply(&mut servers, entry, &mut warnings))?;
                }
            }
        }
        let servers = servers.into_iter().map(Arc::new).collect();
        Ok(Config {
            servers,
            warnings,
            workspace: workspace.to_owned(),
            working_directory: working_directory.to_owned(),
        })
    }
}
