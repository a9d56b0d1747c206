//! The languages of a workspace whose servers are not installed.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use crate::config::catalogue::{CATALOGUE, ServerSpec};
use crate::config::launch::LaunchPlan;
use crate::error::{Code, Result};
use crate::fate::Fate;
use crate::session::Job;
use crate::wait::Access;

/// Files that want the same servers, and have none of them.
pub struct Unserved {
    /// Any of these would do, and the first is the best. Empty if the config names a program of its own.
    pub servers: Vec<&'static ServerSpec>,
    pub files: usize,
    /// False for a few scripts or data files in a project that is written in something else.
    pub matters: bool,
    /// What a question about one of them is told.
    pub message: String,
}

pub fn find(job: &Job) -> Result<Vec<Unserved>> {
    let home = &job.session.home;
    let (files, config) = (job.source_files(&home.workspace.root)?, home.config()?);
    let main_language = commonest_language(files.iter().map(|file| file.as_path()));
    // Only starting it tells a server from a stand-in, such as rustup's for a component that it lacks.
    let may_be_stub = |launch: &LaunchPlan| !launch.config.spec.stub_says.is_empty();
    let (_, coverage) = job
        .fan_out(files, may_be_stub, Access::Shared, |_, files| {
            Ok(files.iter().map(|file| (file.clone(), Fate::Checked(()))).collect())
        })
        .into_parts();

    let mut found = BTreeMap::new();
    for (file, fate) in coverage.files() {
        let Fate::Failed(cause) = fate else { continue };
        if cause.code != Code::ServerNotFound {
            continue;
        }
        let servers = config.installable(file);
        let names: Vec<_> = servers.iter().map(|server| &server.name).collect();
        let key = if names.is_empty() { cause.message.clone() } else { format!("{names:?}") };
        let new = || Unserved { servers, files: 0, matters: false, message: cause.message.clone() };
        let unserved = found.entry(key).or_insert_with(new);
        unserved.files += 1;
        unserved.matters |= config.expects_server_for(file)
            || (main_language.is_some() && code_language(file) == main_language);
    }
    Ok(found.into_values().collect())
}

/// The servers that read a project's components too, where one that does not is serving its scripts.
pub fn better_servers(job: &Job) -> Result<Vec<&'static ServerSpec>> {
    let home = &job.session.home;
    let (config, mut seen, mut better) = (home.config()?, HashSet::new(), BTreeMap::new());
    for file in home.code_files()? {
        let Some(launch) = home.route(&file).ok().and_then(|route| route.servers.first().cloned()) else {
            continue;
        };
        let is_first_of_its_kind = seen.insert((launch.name().to_owned(), file.with_file_name("")));
        if is_first_of_its_kind
            && launch.config.spec.plugin.is_none()
            && let Some(best) =
                config.installable(&file).into_iter().next().filter(|best| best.plugin.is_some())
        {
            better.insert(&best.name, best);
        }
    }
    Ok(better.into_values().collect())
}

fn code_language(file: &Path) -> Option<&'static str> {
    let (language, _) = CATALOGUE.language_of(file)?;
    if language.markup { None } else { Some(&language.name) }
}

fn commonest_language<'a>(files: impl Iterator<Item = &'a Path>) -> Option<&'static str> {
    let mut counts = BTreeMap::<_, usize>::new();
    for language in files.filter_map(code_language) {
        *counts.entry(language).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(language, _)| language)
}
