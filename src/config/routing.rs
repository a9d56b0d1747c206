//! Choosing the servers for a file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Config;
use super::catalogue::CATALOGUE;
use super::launch::LaunchPlan;
use super::marker::{nearest, upwards};
use super::server::{Interest, ServerConfig};
use crate::error::{Code, Error, Result};
use crate::workspace::paths;

pub struct Route {
    /// In the order in which they are asked to navigate. Never empty.
    pub servers: Vec<Arc<LaunchPlan>>,
    /// Set if only linters are there, and the main server is not installed.
    pub missing: Option<Error>,
}

impl Config {
    /// Whether some enabled server takes files of this type.
    pub fn knows(&self, file: &Path) -> bool {
        self.taking(file).next().is_some()
    }

    /// Whether the file is part of a project, or of the config, rather than a stray.
    pub fn expects_server_for(&self, file: &Path) -> bool {
        let has_manifest = CATALOGUE
            .language_of(file)
            .is_some_and(|(language, _)| nearest(&language.manifests, file, &self.workspace).is_some());
        has_manifest
            || self.taking(file).any(|server| server.interest == Interest::Chosen && !server.spec.linter)
    }

    /// Files of one folder with the same takers have the same route.
    pub fn takers(&self, file: &Path) -> String {
        self.taking(file).flat_map(|server| [server.name.as_str(), " "]).collect()
    }

    fn taking<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Arc<ServerConfig>> {
        let language = CATALOGUE.language_of(file).map(|(language, id)| (language.name.as_str(), id));
        self.servers.iter().filter(move |server| !server.disabled && server.handles_as(file, language))
    }

    /// From a subfolder the markers above it count, so that a command works alike anywhere in a project.
    pub(super) fn allows_start(&self, server: &ServerConfig) -> bool {
        server.start_markers.is_empty()
            || nearest(&server.start_markers, &self.working_directory, &self.workspace).is_some()
    }

    /// The servers for `file` as part of the project around `folder`. `stubs` are programs that proved not to be servers.
    pub fn route(&self, file: &Path, folder: &Path, stubs: &HashSet<PathBuf>) -> Result<Route> {
        let found = |markers| nearest(markers, folder, &self.workspace).is_some();
        let wanted = |server: &&Arc<ServerConfig>| {
            self.allows_start(server)
                && (server.spec.only_with.is_empty()
                    || server.interest == Interest::Chosen
                    || found(&server.spec.only_with))
        };
        let (mut mains, beside): (Vec<_>, Vec<_>) =
            self.taking(file).filter(wanted).partition(|server| server.main);
        if mains.iter().any(|server| server.interest == Interest::Chosen) {
            mains.retain(|server| server.interest == Interest::Chosen);
        } else if mains.iter().any(|server| !server.spec.only_with.is_empty()) {
            // A project for a special runtime, such as Deno, would be misread by the usual servers.
            mains.retain(|server| !server.spec.only_with.is_empty());
        }
        let launch = |server: &Arc<ServerConfig>| {
            LaunchPlan::find(self, server, self.root_of(server, folder), stubs).map(Arc::new)
        };

        let rank = |launch: &LaunchPlan| {
            let server = &launch.config;
            (
                server.priority,
                server.interest,
                found(&server.spec.preferred_with),
                launch.program.starts_with(&self.workspace),
            )
        };
        let main = mains
            .iter()
            .copied()
            .filter_map(launch)
            .reduce(|best, next| if rank(&next) > rank(&best) { next } else { best });
        let mut missing =
            mains.first().filter(|_| main.is_none()).map(|_| not_installed(file, &mains, &found));
        let mut servers: Vec<_> = main.into_iter().collect();
        for server in beside {
            match launch(server) {
                Some(launch) => servers.push(launch),
                None if server.spec.linter => {}
                None => return Err(not_installed(file, &[server], &found)),
            }
        }
        let order = |launch: &LaunchPlan| {
            (launch.config.priority, !launch.config.spec.linter, launch.config.interest)
        };
        servers.sort_by(|a, b| order(b).partial_cmp(&order(a)).unwrap_or(std::cmp::Ordering::Equal));
        if servers.is_empty() {
            return Err(missing.unwrap_or_else(|| no_server(file)));
        }
        missing.take_if(|_| servers.iter().any(|launch| !launch.config.spec.linter));
        Ok(Route { servers, missing })
    }

    fn root_of(&self, server: &ServerConfig, folder: &Path) -> PathBuf {
        let project = nearest(&server.roots, folder, &self.workspace);
        let outer = upwards(project.unwrap_or(folder), &self.workspace)
            .filter(|above| server.workspace_roots.iter().any(|marker| marker.is_in(above)));
        let root = outer
            .take(1)
            .chain(project)
            .chain([self.workspace.as_path()])
            .find(|root| !paths::is_too_broad(root));
        root.unwrap_or(folder).to_owned()
    }
}

fn no_server(file: &Path) -> Error {
    Code::NoServer.because(format!(
        "No language server is enabled for {}. Add one with --config, or see `lspipe doctor`.",
        file.display()
    ))
}

fn not_installed<'a>(
    file: &Path,
    candidates: &[&'a Arc<ServerConfig>],
    found: &impl Fn(&'a [super::marker::Marker]) -> bool,
) -> Error {
    let language = CATALOGUE.language_of(file).map(|(language, _)| language);
    let suggested = |server: &ServerConfig| {
        language.is_some_and(|language| language.suggest.as_ref() == Some(&server.name))
    };
    let best = candidates
        .iter()
        .rev()
        .max_by_key(|server| (server.interest, found(&server.spec.preferred_with), suggested(server)));
    let Some(server) = best else { return no_server(file) };
    let name = language.map_or(&server.name, |language| &language.name);
    let mut message = format!("LSP server not found for language: {name}");
    if !server.spec.install.is_empty() {
        message += &format!("\nInstall with: {}", server.spec.install);
    }
    if let (Interest::Chosen, Some(config_file)) = (server.interest, &server.config_file) {
        message += &format!(
            "\n{} names the program `{}`, which is not on PATH.",
            config_file.display(),
            server.command[0]
        );
    }
    Code::ServerNotFound.because(message)
}
