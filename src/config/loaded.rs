//! The catalogue and all config files, taken together.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::Contents;
use super::layering;
use super::layers::Layers;
use super::marker::nearest;
use super::server::ServerConfig;
use crate::error::Result;
use crate::printing::printable;

/// Every server, with the config files of one workspace laid over the catalogue.
#[derive(PartialEq)]
pub struct Config {
    pub servers: Vec<Arc<ServerConfig>>,
    /// What was read but had no effect, or not the one that was likely meant. Each is one printable line.
    pub warnings: Vec<String>,
    pub workspace: PathBuf,
    /// Where `root_markers` and relative commands are looked for.
    pub working_directory: PathBuf,
}

impl Config {
    pub fn load(workspace: &Path, working_directory: &Path, explicit: Option<&Path>) -> Result<Config> {
        // Names of files and keys may be a stranger's, and must not start a line of their own.
        let (servers, warnings) = Layers::read(workspace, working_directory, explicit)
            .and_then(lay_over_catalogue)
            .map_err(|error| error.code.because(printable(&error.message)))?;
        Ok(Config {
            servers: servers.into_iter().map(Arc::new).collect(),
            warnings: warnings.iter().map(|warning| printable(warning).into_owned()).collect(),
            workspace: workspace.to_owned(),
            working_directory: working_directory.to_owned(),
        })
    }

    /// From a subfolder the markers above it count, so that a command works alike anywhere in a project.
    pub(super) fn allows_start(&self, server: &ServerConfig) -> bool {
        server.start_markers.is_empty()
            || nearest(&server.start_markers, &self.working_directory, &self.workspace).is_some()
    }
}

/// The servers, and all warnings.
fn lay_over_catalogue(layers: Layers) -> Result<(Vec<ServerConfig>, Vec<String>)> {
    let Layers { files, mut warnings, .. } = layers;
    let mut servers = ServerConfig::built_in();
    let mut disabled_all = None;
    for (file, contents) in files {
        match contents {
            Contents::AllDisabled => {
                for server in &mut servers {
                    server.disabled = true;
                    server.disabled_by = Some(file.path.clone());
                }
                disabled_all = Some(file.path);
            }
            Contents::Entries(entries) => {
                for entry in &entries {
                    layering::apply(&mut servers, entry, &mut warnings)?;
                }
            }
        }
    }
    if let Some(file) = disabled_all
        && servers.iter().all(|server| server.disabled)
    {
        warnings.push(format!("{}: `\"lsp\": false` disables every server", file.display()));
    }
    Ok((servers, warnings))
}
