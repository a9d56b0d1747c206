//! Which files' diagnostics a change can alter.
//!
//! What must hold: `affected` may give too many files, but never too few. It is the only such rule, so
//! whatever skips a file because of what changed has to ask it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::inputs::{self, is_code};
use super::revision::{Revision, Revisions, changed_lines, decode};
use crate::analysis::dependents::{Through, dependents};
use crate::dialect::syntax::Source;
use crate::dialect::{syntax_of, visible_text};
use crate::error::Result;
use crate::session::WorkspaceSession;
use crate::workspace::search;
use crate::workspace::words::words;

/// The files on disk whose diagnostics `revisions` can alter: those revised, and then the nearest first.
pub fn affected(session: &WorkspaceSession, revisions: &Revisions) -> Result<Vec<PathBuf>> {
    let config = session.config()?;
    let (code, others): (Vec<_>, Vec<_>) = revisions.keys().cloned().partition(|file| is_code(&config, file));
    let mut seeds: Vec<_> = code.iter().filter(|file| shows(file, &revisions[*file])).cloned().collect();
    let readers: BTreeSet<_> = inputs::readers(session, &others)?.into_values().flatten().collect();
    let (users, extenders): (Vec<_>, Vec<_>) = readers.into_iter().partition(|file| is_code(&config, file));
    seeds.extend(users);

    let mut settings = [others, extenders].concat();
    settings.retain(|file| inputs::is_any_setting(&config, file));
    // The import graph knows only what is global now.
    let were_global: Vec<_> = seeds.iter().filter(|file| was_global(file, revisions)).cloned().collect();
    if !settings.is_empty() || !were_global.is_empty() {
        let projects: Vec<_> = were_global.iter().filter_map(|file| session.route(file).ok()).collect();
        for file in session.known_files(&session.workspace.root)? {
            let Ok(route) = session.route(&file) else { continue };
            let is_reached = route.servers.iter().any(|launch| {
                let configures = |setting: &PathBuf| {
                    (setting.starts_with(&launch.root) || file.starts_with(setting.with_file_name("")))
                        && inputs::is_setting(launch.config.spec, setting)
                };
                settings.iter().any(configures) || projects.iter().any(|other| other.servers.contains(launch))
            });
            if is_reached {
                seeds.push(file);
            }
        }
    }

    let mut files: Vec<_> = revisions.keys().filter(|file| config.knows(file)).cloned().collect();
    files.extend(seeds.iter().cloned());
    seeds.retain(|file| !is_alone(session, file));
    files.extend(dependents(session, &seeds, Through::AnyImport));
    let mut listed = HashSet::new();
    files.retain(|file| listed.insert(file.clone()) && file.symlink_metadata().is_ok());
    Ok(files)
}

/// Whether other files can tell the two texts apart.
fn shows(file: &Path, revision: &Revision) -> bool {
    let visible = |version| Some(visible_text(&Source::new(file.into(), decode(version, file)?)));
    match (visible(&revision.before), visible(&revision.after)) {
        (Some(before), Some(after)) if revision.is_exact => before != after,
        _ => true,
    }
}

fn was_global(file: &Path, revisions: &Revisions) -> bool {
    let before = revisions.get(file).and_then(|revision| decode(&revision.before, file));
    before.is_some_and(|text| syntax_of(file).is_global(&Source::new(file.into(), text)))
}

/// Whether its servers diagnose each file by itself.
fn is_alone(session: &WorkspaceSession, file: &Path) -> bool {
    session.route(file).is_ok_and(|route| route.servers.iter().all(|launch| launch.config.spec.single_file))
}

/// Puts first the files that share the rarest words with the changed lines. It leaves none out.
pub fn sort_by_likelihood(files: &mut [PathBuf], revisions: &Revisions) {
    let mut suspects = HashSet::new();
    for (file, revision) in revisions {
        let [old, new] =
            [&revision.before, &revision.after].map(|text| decode(text, file).unwrap_or_default());
        for hunk in changed_lines(old.as_str(), new.as_str()) {
            let lines = [&old.as_str()[hunk.old], &new.as_str()[hunk.new]];
            suspects.extend(lines.into_iter().flat_map(words).map(str::to_owned));
        }
    }
    let shared = search::scan(files, |file, text| {
        let own: HashSet<_> = words(text.as_str()).filter_map(|word| suspects.get(word)).collect();
        Some((file.to_owned(), own))
    });
    let mut users = HashMap::<&String, usize>::new();
    for word in shared.iter().flat_map(|(_, own)| own) {
        *users.entry(word).or_default() += 1;
    }
    let rarest: HashMap<_, _> = shared
        .iter()
        .filter_map(|(file, own)| Some((file, own.iter().map(|word| users[word]).min()?)))
        .collect();
    files.sort_by_cached_key(|file| rarest.get(file).copied().unwrap_or(usize::MAX));
}
