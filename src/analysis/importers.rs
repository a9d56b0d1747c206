//! The lines that import a file.
//!
//! What must hold: the import graph only proposes. A line counts if its path is exactly the file's, or if
//! its server says that it leads there. One of which its server knows nothing is given apart.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::audit::{Family, Kind, Mention, Site, mentioning};
use super::dependents::ImportGraph;
use super::fates;
use crate::client::Feature;
use crate::client::answer::Location;
use crate::dialect::LanguageServer;
use crate::dialect::reading::{self, ModuleNames};
use crate::dialect::syntax::{Modules, Source, Syntax};
use crate::error::Result;
use crate::fate::{Caveat, Fate};
use crate::session::{Job, WorkspaceSession};
use crate::workspace::paths;
use crate::workspace::search::for_each_file;
use crate::workspace::text::Text;
use crate::workspace::words::{is_word_char, mentions};

pub struct Importers {
    /// Sorted, and one for each line.
    pub locations: Vec<Location>,
    pub unresolved: Vec<Mention>,
}

/// A place that may name the file.
struct Suspect {
    site: Site,
    /// The offset at which to ask its server.
    probe: usize,
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// The file's own path, from the importer's folder.
    Exact,
    /// That path but for its extension, so another file may go before it.
    Relative,
    Searched,
}

pub fn importers(job: &Job, file: &Path) -> Result<Importers> {
    let session = job.workspace_of(file);
    session.route(file)?;
    let family = Family::of(&session, file);
    let syntax = family.syntax;
    let modules = syntax.modules(&session.workspace);
    let candidates = match &modules {
        Some(modules) => by_graph(job, &session, family, &**modules, file),
        None => by_name(job, &session, &family, file),
    };
    let is_file = |other: &Path| {
        let package = |file| modules.as_ref().and_then(|modules| modules.implied(file));
        let is_stub = other.file_stem() == file.file_stem() && syntax.may_hold_twins(file, other);
        other == file || is_stub || (package(file).is_some() && package(file) == package(other))
    };

    let (exact, others): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|candidate| candidate.reading == Reading::Exact);
    let mut locations: Vec<_> = exact.iter().map(|candidate| candidate.site.location()).collect();
    let mut unresolved = Vec::new();
    let definitions = definitions(job, &others);
    for Suspect { site, probe, reading } in others {
        let found = definitions.get(&(site.source.path.to_path_buf(), probe)).map_or(&[][..], Vec::as_slice);
        if found.iter().any(|at| is_file(&at.path)) || (found.is_empty() && reading == Reading::Relative) {
            locations.push(site.location());
        } else if found.is_empty() {
            unresolved.push(Mention { site, kind: Kind::Unresolved });
        }
    }
    Location::sort(&mut locations);
    locations.dedup_by(|a, b| a.line == b.line && a.path == b.path);
    Ok(Importers { locations, unresolved })
}

fn by_graph(
    job: &Job,
    session: &WorkspaceSession,
    family: Family,
    modules: &dyn Modules,
    file: &Path,
) -> Vec<Suspect> {
    let workspace = &session.workspace;
    for (path, fate) in workspace.omissions(&workspace.root, |file| family.holds(file)) {
        if matches!(fate, Fate::Failed(_)) {
            job.record(path, fate);
        }
    }
    let syntax = family.syntax;
    let importers = ImportGraph::new(session, family).importers_of(file);
    let keys: HashSet<_> = modules.keys_of(file).into_iter().collect();
    let found = for_each_file(&importers, |importer| match Text::read(importer) {
        Ok(text) => {
            let source = Arc::new(Source::new(importer.into(), Arc::new(text)));
            Some(imports_with_keys(&source, syntax, modules, &keys, file))
        }
        Err(cause) => {
            job.record(importer.to_owned(), Fate::Failed(cause));
            None
        }
    });
    found.into_iter().flatten().collect()
}

fn imports_with_keys(
    source: &Arc<Source>,
    syntax: &'static dyn Syntax,
    modules: &dyn Modules,
    keys: &HashSet<PathBuf>,
    file: &Path,
) -> Vec<Suspect> {
    let own_paths = [file.with_extension(""), file.parent().unwrap_or(file).to_owned()];
    let mut candidates = Vec::new();
    for import in syntax.imports(source) {
        let written = &source.as_str()[import.module.clone()];
        for module in syntax.imported_modules(source, import) {
            let mut shared = modules.resolve(&source.path, &module);
            shared.retain(|key| keys.contains(key));
            if shared.is_empty() {
                continue;
            }
            let reading = if paths::normalized(&source.path.with_file_name(&module)) == file {
                Reading::Exact
            } else if module.starts_with('.') && shared.iter().any(|key| own_paths.contains(key)) {
                Reading::Relative
            } else {
                Reading::Searched
            };
            // A module may also be among the names that are taken from a package.
            let is_among_names = module.len() > written.len();
            let part = if is_among_names {
                import.names.clone()
            } else {
                import.module.start..import.module.start + module.len()
            };
            let word = last_word_of(&module, source, part.clone()).unwrap_or(part.clone());
            let site =
                Site { source: source.clone(), range: if is_among_names { word.clone() } else { part } };
            candidates.push(Suspect { site, probe: word.start, reading });
        }
    }
    candidates
}

/// Where the last word of a module's name stands in a part of the source.
fn last_word_of(module: &str, source: &Source, part: Range<usize>) -> Option<Range<usize>> {
    let word = module.rsplit(|next| !is_word_char(next)).find(|word| !word.is_empty())?;
    let places = mentions(source.as_str().get(part.clone())?, word).map(|at| part.start + at);
    let prose = source.prose_at(part.start).map(|region| region.kind);
    let start = places.filter(|at| source.prose_at(*at).map(|region| region.kind) == prose).last()?;
    Some(start..start + word.len())
}

/// For a language whose imports are not resolved to keys.
fn by_name(job: &Job, session: &WorkspaceSession, family: &Family, file: &Path) -> Vec<Suspect> {
    let ModuleNames { words, are_all } = ModuleNames::of(file);
    let mut candidates = Vec::new();
    for (name, folder) in &words {
        if !are_all {
            job.note(Caveat::partial(format!(
                "lspipe does not know this language's imports. It examined the lines that begin with \
                 `import` and name `{name}`."
            )));
        }
        for source in mentioning(job, session, name, family, Vec::new()) {
            if *source.path == *file || !family.holds(&source.path) || !source.path.starts_with(folder) {
                continue;
            }
            for word in source.in_code(name).filter(|word| reading::leads_to_module(*word)) {
                let site = Site { source: source.clone(), range: word.range() };
                candidates.push(Suspect { site, probe: word.start, reading: Reading::Searched });
            }
        }
    }
    candidates
}

/// By file and probe. A file whose server fails is recorded, and has none.
fn definitions(job: &Job, candidates: &[Suspect]) -> HashMap<(PathBuf, usize), Vec<Location>> {
    let mut probes = HashMap::<PathBuf, Vec<usize>>::new();
    for candidate in candidates {
        probes.entry(candidate.site.source.path.to_path_buf()).or_default().push(candidate.probe);
    }
    let question = |server: &LanguageServer, file: &Path| definitions_in(server, file, &probes[file]);
    let mut covered = fates::ask_each(job, probes.keys().cloned().collect(), Feature::DEFINITION, question);
    covered.coverage.excuse(|file, cause| job.stray_reason(file, cause));
    let mut definitions = HashMap::<_, Vec<_>>::new();
    for (file, found) in job.accept(covered).into_iter().flat_map(|share| share.checked) {
        for (probe, found) in probes[&file].iter().zip(found) {
            definitions.entry((file.clone(), *probe)).or_default().extend(found);
        }
    }
    definitions
}

fn definitions_in(server: &LanguageServer, file: &Path, probes: &[usize]) -> Result<Vec<Vec<Location>>> {
    let document = server.open(file)?;
    let mut all = server.definitions(&document, probes)?;
    for (found, probe) in all.iter_mut().zip(probes) {
        // A server may vouch only for symbols. What else it offers counts if it is a whole file.
        if found.is_empty() {
            *found = server.go_to(Feature::DEFINITION, &document, *probe)?;
            found.retain(|at| (at.line, at.character) == (1, 0));
        }
    }
    Ok(all)
}
