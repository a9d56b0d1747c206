//! Choosing the servers for a file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::catalogue::{CATALOGUE, ServerSpec};
use super::launch::LaunchPlan;
use super::loaded::Config;
use super::marker::{Marker, nearest, upwards};
use super::server::{Interest, ServerConfig};
use crate::error::{Code, Error, Result};
use crate::printing::printable;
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

    /// The names of the servers that take a file. Files of one folder that agree in this have the same route.
    pub fn takers(&self, file: &Path) -> String {
        self.taking(file).flat_map(|server| [server.name.as_str(), " "]).collect()
    }

    fn taking<'a>(&'a self, file: &'a Path) -> impl Iterator<Item = &'a Arc<ServerConfig>> {
        let language = CATALOGUE.language_of(file).map(|(language, id)| (language.name.as_str(), id));
        self.servers.iter().filter(move |server| !server.disabled && server.handles_as(file, language))
    }

    /// Those that may be a file's one main server, and those that run beside it.
    fn candidates<'a>(&'a self, file: &'a Path, folder: &Path) -> [Vec<&'a Arc<ServerConfig>>; 2] {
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
        [mains, beside]
    }

    /// The catalogue's servers of which any, once installed, would serve a file. The best comes first.
    pub fn installable(&self, file: &Path) -> Vec<&'static ServerSpec> {
        let folder = file.parent().unwrap_or(file);
        let found = |markers| nearest(markers, folder, &self.workspace).is_some();
        let [mut mains, beside] = self.candidates(file, folder);
        let is_missed = |server: &&Arc<ServerConfig>| {
            let root = self.root_of(server, folder);
            !server.spec.linter && LaunchPlan::find(self, server, root, &HashSet::new()).is_none()
        };
        if let Some(server) = beside.into_iter().find(is_missed) {
            mains = vec![server];
        }
        mains.retain(|server| runs_usual_program(server));
        let mut servers = Vec::new();
        while let Some(best) = most_wanted(file, &mains, &found) {
            servers.push(best.spec);
            mains.retain(|server| server.spec.name != best.spec.name);
        }
        servers
    }

    /// The servers for `file` as part of the project around `folder`.
    /// `stubs` are programs that proved not to be servers.
    pub fn route(&self, file: &Path, folder: &Path, stubs: &HashSet<PathBuf>) -> Result<Route> {
        let found = |markers| nearest(markers, folder, &self.workspace).is_some();
        let [mains, beside] = self.candidates(file, folder);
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
        let mut missing = None;
        if main.is_none() {
            missing = most_wanted(file, &mains, &found).map(|server| not_installed(file, server));
        }
        let mut servers: Vec<_> = main.into_iter().collect();
        for server in beside {
            match launch(server) {
                Some(launch) => servers.push(launch),
                None if server.spec.linter => {}
                None => return Err(not_installed(file, server)),
            }
        }
        let order = |launch: &LaunchPlan| {
            (launch.config.priority, !launch.config.spec.linter, launch.config.interest)
        };
        servers.sort_by(|a, b| order(b).partial_cmp(&order(a)).unwrap_or(std::cmp::Ordering::Equal));
        if servers.is_empty() {
            return Err(missing.unwrap_or_else(|| self.no_server(file)));
        }
        if servers.iter().any(|launch| !launch.config.spec.linter) {
            missing = None;
        }
        Ok(Route { servers, missing })
    }

    /// The names of the installed servers that could be a file's main one, in place of that of `route`.
    pub fn alternatives(&self, file: &Path, route: &Route) -> Vec<String> {
        let folder = file.parent().unwrap_or(file);
        let [mut mains, _] = self.candidates(file, folder);
        mains.retain(|server| {
            route.servers.iter().all(|launch| launch.name() != server.name)
                && LaunchPlan::find(self, server, self.root_of(server, folder), &HashSet::new()).is_some()
        });
        mains.into_iter().map(|server| server.name.clone()).collect()
    }

    fn root_of(&self, server: &ServerConfig, folder: &Path) -> PathBuf {
        let project = nearest(&server.roots, folder, &self.workspace);
        let outer = upwards(project.unwrap_or(folder), &self.workspace)
            .find(|above| server.workspace_roots.iter().any(|marker| marker.is_in(above)));
        let candidates = [outer, project, Some(&self.workspace)];
        candidates.into_iter().flatten().find(|root| !paths::is_too_broad(root)).unwrap_or(folder).to_owned()
    }

    fn no_server(&self, file: &Path) -> Error {
        let language = CATALOGUE.language_of(file).map(|(language, id)| (language.name.as_str(), id));
        let mut disabled = self.servers.iter().filter(|server| {
            server.files.hold(file, language) && (server.disabled || !server.handles_as(file, language))
        });
        let advice = match disabled.find_map(|server| server.disabled_by.as_ref()) {
            Some(config_file) => format!("{} disables it.", config_file.display()),
            None => "Add one with --config, or see `lspipe doctor`.".to_owned(),
        };
        Code::NoServer
            .because(printable(&format!("No language server is enabled for {}. {advice}", file.display())))
    }
}

/// Which of several servers, none of them installed, the user should be told to install.
fn most_wanted<'a>(
    file: &Path,
    candidates: &[&'a Arc<ServerConfig>],
    found: &impl Fn(&'a [Marker]) -> bool,
) -> Option<&'a Arc<ServerConfig>> {
    let suggested = CATALOGUE.language_of(file).and_then(|(language, _)| language.suggest.as_ref());
    // Backwards, so that the first of equals wins.
    candidates.iter().copied().rev().max_by_key(|server| {
        (server.interest, found(&server.spec.preferred_with), suggested == Some(&server.name))
    })
}

fn runs_usual_program(server: &ServerConfig) -> bool {
    server.command.first() == server.spec.command.first()
}

fn not_installed(file: &Path, server: &ServerConfig) -> Error {
    let name = CATALOGUE.language_of(file).map_or(&server.name, |(language, _)| &language.name);
    let mut message = format!("LSP server not found for language: {}", printable(name));
    if !server.spec.install.is_empty() {
        message += &format!("\nInstall with: {}", server.spec.install);
    }
    if server.spec.tested && runs_usual_program(server) {
        message += &format!("\nOr get the tested version with: lspipe install {}", server.spec.name);
    }
    if let (Interest::Chosen, Some((config_file, program))) = (server.interest, &server.chosen_by) {
        let line = format!("{} names the program `{program}`, which is not on PATH.", config_file.display());
        message += &format!("\n{}", printable(&line));
    }
    Code::ServerNotFound.because(message)
}
