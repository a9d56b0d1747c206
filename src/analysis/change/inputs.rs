//! What decides the diagnostics of code without being imported: settings, and what is read by name.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::config::catalogue::{CATALOGUE, ServerSpec};
use crate::config::marker::glob;
use crate::dialect::ambient::{self, Embeddings};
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
/// Code is read in this way only by other languages, which care whether it exists, or what a header says.
pub fn readers(session: &WorkspaceSession, files: &[PathBuf]) -> Result<HashMap<PathBuf, BTreeSet<PathBuf>>> {
    let config = session.config()?;
    let mut direct = HashMap::new();
    let mut waiting = files.to_vec();
    waiting.retain(|file| !is_code(&config, file) || !file.exists() || ambient::is_header(file));
    while !waiting.is_empty() {
        let mut found = namers(session, &config, &waiting);
        for (number, embedder) in embedders(session, &waiting) {
            found[number].push(embedder);
        }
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
        reached.retain(|reader| config.knows(reader) || is_any_setting(&config, reader));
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
    // One file of each family and format stands for the others.
    let kinds: HashMap<_, _> =
        files.iter().map(|file| ((CATALOGUE.family_of(file), file.extension()), file)).collect();
    let mut candidates =
        session.workspace.sources(|namer| kinds.values().any(|file| may_read(config, namer, file)));
    if !candidates.is_empty() && session.workspace.is_followed() {
        // A stem with no word in it may stand in any file.
        let stems: BTreeSet<_> = by_stem.keys().map(|stem| words(stem).next().unwrap_or_default()).collect();
        let likely: HashSet<_> = stems.iter().flat_map(|word| session.workspace.may_mention(word)).collect();
        candidates.retain(|file| likely.contains(file));
    }

    let is_in_path = |next: char| is_word_char(next) || "-./".contains(next);
    // Splitting a text into paths would cut these apart.
    let odd_stems: Vec<_> = by_stem.iter().filter(|(stem, _)| !stem.chars().all(is_in_path)).collect();
    let hits = search::scan(&candidates, |namer, text| {
        let spelled = odd_stems.iter().filter(|(stem, _)| text.as_str().contains(**stem));
        let mut named: BTreeSet<usize> = spelled.flat_map(|(_, numbers)| *numbers).copied().collect();
        for path in text.as_str().split(|next| !is_in_path(next)).filter(|path| path.contains(['.', '/'])) {
            let name = path.rsplit('/').next().unwrap_or(path);
            named.extend(by_name.get(name).into_iter().flatten());
            if name != path {
                let stems = by_stem.get(name).into_iter().flatten();
                named.extend(stems.filter(|number| !is_code(config, &files[**number])));
            }
        }
        named.retain(|number| may_read(config, namer, &files[*number]));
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

fn may_read(config: &Config, reader: &Path, file: &Path) -> bool {
    match (is_code(config, reader), is_code(config, file)) {
        (true, true) => CATALOGUE.family_of(reader) != CATALOGUE.family_of(file),
        (true, false) => true,
        (false, true) => false,
        (false, false) => file.extension().is_some() && reader.extension() == file.extension(),
    }
}

/// The code that takes in one of `files` by a pattern or with its folder, and that file's number.
fn embedders(session: &WorkspaceSession, files: &[PathBuf]) -> Vec<(usize, PathBuf)> {
    let folders: HashSet<_> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    let is_above = |code: &Path| code.parent().is_some_and(|folder| folders.contains(folder));
    let candidates = session.workspace.sources(|code| Embeddings::may_be_in(code) && is_above(code));
    let hits = search::scan(&candidates, |code, text| {
        let embeddings = Embeddings::of(text.as_str());
        let numbers = (0..files.len()).filter(|number| embeddings.hold(&files[*number], code));
        Some(Vec::from_iter(numbers.map(|number| (number, code.to_owned()))))
    });
    hits.concat()
}
