//! Which servers a workspace gets, for `doctor` and `trust`. Those are for people, so no model can call them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::fates::is_breakdown;
use crate::client::answer::Severity;
use crate::config::catalogue::CATALOGUE;
use crate::config::launch::LaunchPlan;
use crate::config::trust::{self, Grant};
use crate::dialect::LanguageServer;
use crate::error::{Code, Error, Result};
use crate::fate::{Fate, Fates};
use crate::session::{Job, Session};
use crate::wait::{Access, in_parallel};

/// One server and its files, or the files of one language that have none.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pub languages: BTreeSet<String>,
    pub files: usize,
    pub server: Option<String>,
    pub program: Option<String>,
    pub root: Option<String>,
    pub config_file: Option<String>,
    /// What is wrong and how to fix it; `None` if the server starts.
    pub problem: Option<String>,
    /// Why a server that starts will give wrong answers, each with its cure.
    pub defects: Vec<String>,
    /// False for a missing server of stray files.
    pub serious: bool,
}

/// In the order in which they are listed.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
enum Subject {
    Server(String, PathBuf),
    Language(String),
}

/// Starts each server that the workspace's files would get.
pub fn examine(job: &Job) -> Result<Vec<Health>> {
    let session = &job.session.home;
    let files = job.source_files(&session.workspace.root)?;
    // A file keeps one cause of failure, so linters are asked apart from the servers that they stand beside.
    let runs = in_parallel(&[false, true], |linters| {
        let chosen = |launch: &LaunchPlan| launch.config.spec.linter == *linters;
        (*linters, job.fan_out(files.clone(), chosen, Access::Shared, try_out).into_parts())
    });
    let mut survey = BTreeMap::new();
    for (linters, (shares, coverage)) in runs {
        let mut started = HashMap::new();
        for share in &shares {
            let defects: Vec<_> = share.checked.iter().flat_map(|(_, defects)| defects.clone()).collect();
            started.insert((share.launch.name(), &share.launch.root), defects);
        }
        for (file, fate) in coverage.files() {
            let cause = if let Fate::Failed(cause) = fate { Some(cause) } else { None };
            let route = session.route(file);
            let lacks_server =
                route.is_err() || cause.is_some_and(|cause| cause.code == Code::ServerNotFound);
            if lacks_server && !linters {
                let health = survey
                    .entry(Subject::Language(language_of(file)))
                    .or_insert_with(|| Health::of(None, cause));
                health.add(file);
                health.serious |= cause.is_some_and(|cause| job.stray_reason(file, cause).is_none());
                continue;
            }
            for launch in route.iter().flat_map(|route| &route.servers) {
                if launch.config.spec.linter == linters {
                    let new = || match started.get(&(launch.name(), &launch.root)) {
                        Some(defects) => Health {
                            serious: !defects.is_empty(),
                            defects: defects.clone(),
                            ..Health::of(Some(launch), None)
                        },
                        None => Health::of(Some(launch), cause),
                    };
                    let subject = Subject::Server(launch.name().to_owned(), launch.root.clone());
                    survey.entry(subject).or_insert_with(new).add(file);
                }
            }
        }
    }
    Ok(survey.into_values().collect())
}

/// Checks one file, which shows a project that cannot be loaded. Its defects go with the first file.
fn try_out(server: &LanguageServer, files: &[PathBuf]) -> Result<Fates<Vec<String>>> {
    // A compiler run or a silent server would take too long.
    if server.answers_diagnostics_on_request() {
        let (sample, mut fates) = server.select(vec![files[files.len() / 2].clone()])?;
        fates.extend(server.check(&sample, Severity::Error)?);
        for (_, fate) in fates {
            if let Fate::Failed(cause) = fate
                && is_breakdown(&cause)
            {
                // A missing dependency may be why, and only its defect names the cure.
                let lines = [cause.message].into_iter().chain(server.defects().unwrap_or_default());
                return Err(cause.code.because(Vec::from_iter(lines).join("\n")));
            }
        }
    }
    let mut defects = server.defects()?;
    Ok(files.iter().map(|file| (file.clone(), Fate::Checked(std::mem::take(&mut defects)))).collect())
}

fn language_of(file: &Path) -> String {
    match CATALOGUE.language_of(file) {
        Some((language, _)) => language.name.clone(),
        None => format!(".{}", file.extension().unwrap_or_default().display()),
    }
}

impl Health {
    fn of(launch: Option<&LaunchPlan>, cause: Option<&Error>) -> Health {
        let problem = cause.map(|cause| match cause.code {
            Code::NoServer => "no server is enabled here".to_owned(),
            _ => cause.message.clone(),
        });
        let config_file = launch.and_then(|launch| launch.config.config_file.as_ref());
        Health {
            languages: BTreeSet::new(),
            files: 0,
            server: launch.map(|launch| launch.name().to_owned()),
            program: launch.map(|launch| launch.program.display().to_string()),
            root: launch.map(|launch| launch.root.display().to_string()),
            config_file: config_file.map(|file| file.display().to_string()),
            serious: launch.is_some() && problem.is_some(),
            problem,
            defects: Vec::new(),
        }
    }

    fn add(&mut self, file: &Path) {
        self.languages.insert(language_of(file));
        self.files += 1;
    }
}

/// Agrees to all that the workspace asks for at present, and returns it.
pub fn grant_trust(session: &Session) -> Result<Vec<Grant>> {
    let home = &session.home;
    let config = home.config()?;
    let mut grants: Vec<_> = config.servers.iter().flat_map(|server| server.asks.clone()).collect();
    let mut launches = HashMap::new();
    for route in home.known_files(&home.workspace.root)?.iter().filter_map(|file| home.route(file).ok()) {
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
    trust::grant(&home.workspace.root, grants.clone())?;
    Ok(grants)
}
