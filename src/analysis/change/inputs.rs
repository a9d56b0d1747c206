//! Files that are not code and still decide its diagnostics: a project's settings, and what is read by name.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::config::catalogue::{CATALOGUE, ServerSpec};
use crate::config::marker::glob;
use crate::error::Result;
use crate::session::WorkspaceSession;
use crate::workspace::search;
use crate::workspace::words::{is_word_char, words};

pub fn is_code(config: &Config, file: &Path) -> bool {
    config.knows(file) && !CATALOGUE.is_markup(file)
}

/// Whether a server may take its settings, or those of a project, from this file.
pub fn is_setting(spec: &ServerSpec, file: &Path) -> bool {
    let languages = spec.languages.iter().filter_map(|name| CATALOGUE.language(name));
    let markers = [&spec.roots, &spec.workspace_roots, &spec.only_with, &spec.preferred_with]
        .into_iter()
        .chain(languages.map(|language| &language.manifests))
        .flatten();
    let mut patterns =
        markers.map(|marker| marker.pattern()).chain(spec.restart_on.iter().map(String::as_str));
    patterns.any(|pattern| {
        let Some((_, ending)) = pattern.rsplit_once(['*', '?', ']', '}']) else {
            return file.ends_with(pattern);
        };
        // Compiling a glob takes far longer than these tests.
        let spelled = file.to_string_lossy();
        let beginning = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
        spelled.ends_with(ending)
            && spelled.contains(beginning)
            && glob(&format!("**/{pattern}")).is_ok_and(|glob| glob.compile_matcher().is_match(file))
    })
}

pub fn is_any_setting(config: &Config, file: &Path) -> bool {
    config.servers.iter().any(|server| is_setting(server.spec, file))
}

/// For those of `files` that others may read, those others. They are the code that spells the file's name,
/// as to import or embed it, and the files of its own format that do, as to extend it, with their readers.
pub fn readers(session: &WorkspaceSession, files: &[PathBuf]) -> Result<HashMap<PathBuf, BTreeSet<PathBuf>>> {
    let config = session.config()?;
    let mut direct = HashMap::new();
    let mut waiting = files.to_vec();
    while !waiting.is_empty() {
        let found = namers(session, &config, &waiting);
        direct.extend(waiting.drain(..).zip(found));
        let further: BTreeSet<_> = direct.values().flatten().filter(|file| !is_code(&config, file)).collect();
        waiting.extend(further.into_iter().filter(|file| !direct.contains_key(*file)).cloned());
    }
    let mut readers = HashMap::new();
    for file in files {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![file]);
        while let Some(next) = waiting.pop() {
            for reader in direct.get(next).into_iter().flatten() {
                if reached.insert(reader.clone()) {
                    waiting.push(reader);
                }
            }
        }
        reached.retain(|reader| is_code(&config, reader) || is_any_setting(&config, reader));
        if !reached.is_empty() {
            readers.insert(file.clone(), reached);
        }
    }
    Ok(readers)
}

/// For each of `files`, those that spell its name, or end a path with its stem.
fn namers(session: &WorkspaceSession, config: &Config, files: &[PathBuf]) -> Vec<Vec<PathBuf>> {
    let mut by_name = HashMap::<&str, Vec<usize>>::new();
    let mut by_stem = HashMap::<&str, Vec<usize>>::new();
    for (number, file) in files.iter().enumerate() {
        for (table, name) in [(&mut by_name, file.file_name()), (&mut by_stem, file.file_stem())] {
            if let Some(name) = name.and_then(|name| name.to_str()) {
                table.entry(name).or_default().push(number);
            }
        }
    }
    let workspace = &session.workspace;
    let word = files[0].file_stem().and_then(|stem| words(stem.to_str()?).next());
    let candidates = match word {
        Some(word) if files.len() == 1 => workspace.may_mention(word),
        _ => workspace.sources(|_| true),
    };
    let formats: BTreeSet<_> = files.iter().filter_map(|file| file.extension()).collect();
    let may_read =
        |file: &PathBuf| is_code(config, file) || file.extension().is_some_and(|own| formats.contains(own));
    let candidates: Vec<_> = candidates.into_iter().filter(may_read).collect();

    let is_in_path = |next: char| is_word_char(next) || "-./".contains(next);
    let hits = search::scan(&candidates, |namer, text| {
        let mut named = BTreeSet::<usize>::new();
        for path in text.as_str().split(|next| !is_in_path(next)).filter(|path| path.contains(['.', '/'])) {
            let name = path.rsplit('/').next().unwrap_or(path);
            named.extend(by_name.get(name).into_iter().flatten());
            if name != path {
                named.extend(by_stem.get(name).into_iter().flatten());
            }
        }
        named.retain(|number| is_code(config, namer) || namer.extension() == files[*number].extension());
        if named.is_empty() { None } else { Some((namer.to_owned(), named)) }
    });
    let mut namers = vec![Vec::new(); files.len()];
    for (namer, named) in hits {
        for number in named {
            namers[number].push(namer.clone());
        }
    }
    namers
}
