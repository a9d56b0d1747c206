//! `doctor` and `trust`. They are for people, so they are not in the table that models can call.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use serde::Serialize;

use crate::client::answer::Severity;
use crate::config::catalogue::CATALOGUE;
use crate::config::trust::{self, Grant};
use crate::error::{Code, Result};
use crate::session::{Job, Session};
use crate::wait::Access;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub languages: BTreeSet<String>,
    pub files: usize,
    pub server: Option<String>,
    pub program: Option<String>,
    pub root: Option<String>,
    pub config_file: Option<String>,
    /// What is wrong and how to fix it; `None` if the server starts.
    pub problem: Option<String>,
    /// False for a missing server of stray files.
    pub serious: bool,
}

/// Starts each server that the workspace's files would get.
pub fn examine(job: &Job) -> Result<Vec<Finding>> {
    let pool = &job.session.home;
    let config = pool.config()?;
    let language = |file: &PathBuf| CATALOGUE.language_of(file).map(|(language, _)| language);
    let name = |file: &PathBuf| {
        language(file).map_or_else(
            || format!(".{}", file.extension().unwrap_or_default().display()),
            |known| known.name.clone(),
        )
    };
    let outcomes = job.ask_each(pool.known_files(&pool.workspace.root)?, Access::Shared, |server, files| {
        // This shows a project that cannot be loaded. A compiler run or a silent server would take too long.
        if server.answers_diagnostics_on_request() {
            let (sample, _) = server.split_by_project(vec![files[files.len() / 2].clone()])?;
            server.diagnose(&sample, Severity::Error)?;
        }
        Ok(())
    });
    let mut findings = BTreeMap::new();
    for outcome in outcomes {
        let (launch, error) = (outcome.launch.as_deref(), outcome.result.err());
        let serious = error.as_ref().is_some_and(|error| {
            launch.is_some()
                || (error.code == Code::ServerNotFound
                    && outcome.files.iter().any(|file| config.expects_server_for(file)))
        });
        let problem = error.map(|error| {
            if error.code == Code::NoServer { "no server is enabled here".to_owned() } else { error.message }
        });
        let key = launch.map_or_else(
            || (true, name(&outcome.files[0]), PathBuf::new()),
            |launch| (false, launch.name().to_owned(), launch.root.clone()),
        );
        let finding = findings.entry(key).or_insert_with(|| Finding {
            languages: BTreeSet::new(),
            files: 0,
            server: launch.map(|launch| launch.name().to_owned()),
            program: launch.map(|launch| launch.program.display().to_string()),
            root: launch.map(|launch| launch.root.display().to_string()),
            config_file: launch
                .and_then(|launch| launch.config.config_file.as_ref())
                .map(|file| file.display().to_string()),
            problem,
            serious: false,
        });
        finding.languages.extend(outcome.files.iter().map(name));
        finding.files += outcome.files.len();
        finding.serious |= serious;
    }
    Ok(findings.into_values().collect())
}

/// Agrees to all that the workspace asks for at present, and returns it.
pub fn grant_trust(session: &Session) -> Result<Vec<Grant>> {
    let pool = &session.home;
    let config = pool.config()?;
    let mut grants: Vec<_> = config.servers.iter().flat_map(|server| server.asks.clone()).collect();
    let mut launches = HashMap::new();
    for route in pool.known_files(&pool.workspace.root)?.iter().filter_map(|file| pool.route(file).ok()) {
        launches.extend(
            route
                .servers
                .iter()
                .map(|launch| ((launch.name().to_owned(), launch.root.clone()), launch.clone())),
        );
    }
    grants.extend(launches.values().flat_map(|launch| trust::needs(launch)));
    grants.sort_unstable();
    grants.dedup();
    trust::grant(&pool.workspace.root, grants.clone()).map(|()| grants)
}
