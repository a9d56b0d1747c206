//! Which files' diagnostics a change can alter.
//!
//! What must hold: `affected` may give too many files, but never too few. It is the only such rule, so
//! whatever skips a file because of what changed has to ask it. In doubt, it gives a whole project.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::inputs::{self, is_code};
use super::links::Links;
use super::revision::{Revision, Revisions, changed_lines, decode};
use super::ties::Ties;
use crate::analysis::dependents::Through;
use crate::config::Config;
use crate::config::launch::LaunchPlan;
use crate::dialect::syntax::{Dependencies, Source};
use crate::dialect::{ambient, is_plain_script, signposts, syntax_of, visible_text};
use crate::error::Result;
use crate::session::WorkspaceSession;
use crate::wait::lock;
use crate::workspace::paths::is_alias;
use crate::workspace::search;
use crate::workspace::text::read_bytes;
use crate::workspace::versions::Version;
use crate::workspace::words::{is_mentioned, words};

/// The files on disk whose diagnostics `revisions` can alter: those revised, and then the nearest first.
pub fn affected(session: &WorkspaceSession, revisions: &Revisions) -> Result<Vec<PathBuf>> {
    let config = session.config()?;
    let mut reach = Reach { session, config: &config, revisions, families: Vec::new() };
    let revised: Vec<_> = revisions.keys().cloned().collect();
    let readers: BTreeSet<_> = inputs::readers(session, &revised)?.into_values().flatten().collect();
    let (mut code, others): (Vec<_>, Vec<_>) = revised.into_iter().partition(|file| is_code(&config, file));
    code.retain(|file| !is_alone(session, file));
    let neighbours = neighbours_of(session, &code);
    code.retain(|file| shows(file, &revisions[file]));
    let (readers, extenders): (Vec<_>, Vec<_>) = readers.into_iter().partition(|file| is_code(&config, file));
    let mut settings = [others, extenders.clone()].concat();
    settings.retain(|file| inputs::is_any_setting(&config, file));

    let shadowed = reach.shadowed_by(&code);
    let borrowers = reach.borrowers_of(&code);
    let whole_projects = projects_of(session, &settings, &reach.seen_by_all(&code))?;
    let mut files: Vec<_> = revisions.keys().filter(|file| config.knows(file)).cloned().collect();
    files.extend(extenders.into_iter().filter(|file| config.knows(file) && !is_alone(session, file)));
    files.extend(reach.spread([code, readers, shadowed, borrowers, whole_projects].concat()));
    files.extend(neighbours);
    // A file is diagnosed under its own name only.
    let is_own = |file: &PathBuf| {
        session.workspace.is_source(file) || (revisions.contains_key(file) && !is_alias(file))
    };
    let is_plain = |file: &Path| file.symlink_metadata().is_ok_and(|own| !own.is_symlink());
    let mut listed = HashSet::new();
    files.retain(|file| listed.insert(file.clone()) && is_own(file) && is_plain(file));
    Ok(files)
}

struct Reach<'a> {
    session: &'a WorkspaceSession,
    config: &'a Config,
    revisions: &'a Revisions,
    /// Those that were needed so far.
    families: Vec<Ties<'a>>,
}

impl<'a> Reach<'a> {
    fn ties_of(&mut self, file: &Path) -> &Ties<'a> {
        let known = self.families.iter().position(|ties| ties.family.holds(file));
        let number = known.unwrap_or_else(|| {
            self.families.push(Ties::of(self.session, file));
            self.families.len() - 1
        });
        &self.families[number]
    }

    /// The files whose imports may lead elsewhere, because one of `code` has come or gone.
    fn shadowed_by(&mut self, code: &[PathBuf]) -> Vec<PathBuf> {
        let mut waiting = code.to_vec();
        waiting.retain(|file| self.revisions[file].comes_or_goes());
        let mut found = Vec::new();
        while let Some(first) = waiting.pop() {
            let ties = self.ties_of(&first);
            let mut own: Vec<_> = waiting.extract_if(.., |file| ties.family.holds(file)).collect();
            own.push(first);
            found.extend(ties.importers_through(&own, |_| true));
        }
        found
    }

    /// Those of `code` whose change can reach files of their project that do not import them.
    fn seen_by_all(&mut self, code: &[PathBuf]) -> Vec<PathBuf> {
        let (session, revisions) = (self.session, self.revisions);
        let shifts: BTreeMap<_, _> =
            code.iter().map(|file| (file.as_path(), shifted_imports(file, &revisions[file]))).collect();
        let is_steady =
            |file: &Path, module: &str| shifts.get(file).is_none_or(|shifted| !shifted.contains(module));
        let mut found = code.to_vec();
        found.retain(|file| {
            let (revision, shifted) = (&revisions[file], &shifts[file.as_path()]);
            alters_globals(file, revision)
                || (revision.comes_or_goes() && ambient::marks_a_package(file))
                || is_named_by_build(session, file)
                || (!shifted.is_empty() && !self.ties_of(file).project_keeps(file, shifted, is_steady))
        });
        found
    }

    /// The files of other projects, which may gain or lose globals with what one of `code` loads.
    fn borrowers_of(&mut self, code: &[PathBuf]) -> Vec<PathBuf> {
        let mut found = BTreeSet::new();
        for file in code.iter().filter(|file| ambient::imports_shape_project(file)) {
            let revision = &self.revisions[file];
            let loads_code = |module: &String| !ambient::loads_no_code(file, module);
            if alters_globals(file, revision) || shifted_imports(file, revision).iter().any(loads_code) {
                found.extend(self.ties_of(file).borrowers(file));
            }
        }
        found.into_iter().collect()
    }

    /// `seeds`, and all that can depend on them. That includes files which are no sources.
    fn spread(&mut self, seeds: Vec<PathBuf>) -> Vec<PathBuf> {
        let (session, config) = (self.session, self.config);
        let mut order = seeds.clone();
        let mut reached: HashSet<_> = seeds.iter().cloned().collect();
        let mut waiting = seeds;
        waiting.retain(|file| is_code(config, file) && !is_alone(session, file));
        let ignored = LazyCell::new(|| ignored_code(session, config));
        let links = Links::of(&session.workspace);
        while let Some(first) = waiting.first().cloned() {
            let ties = self.ties_of(&first);
            let mut files: Vec<_> =
                waiting.extract_if(.., |file| *file == first || ties.family.holds(file)).collect();
            let mut dependents = ties.graph.dependents_of(&files, Through::AnyImport);
            dependents.retain(|file| reached.insert(file.clone()));
            order.extend(dependents.iter().cloned());
            files.extend(dependents);

            let mut further: Vec<_> = files.iter().flat_map(|file| links.aliases_of(file)).collect();
            if ties.graph.modules().is_some() {
                further.extend(ties.namesake_importers(&files, |file| !reached.contains(file)));
                further.extend(ties.ignored_importers(&files, &ignored));
            } else {
                further.extend(in_dependent_projects(session, ties, &files));
            }
            further.retain(|file| reached.insert(file.clone()));
            order.extend(further.iter().cloned());
            waiting.extend(further);
        }
        order
    }
}

/// The files that can get an error even from the bodies of the functions in `code`.
fn neighbours_of(session: &WorkspaceSession, code: &[PathBuf]) -> Vec<PathBuf> {
    let telling = code.iter().filter(|file| ambient::bodies_bear_on_others(file));
    let folders: HashSet<_> = telling.filter_map(|file| file.parent()).collect();
    if folders.is_empty() {
        return Vec::new();
    }
    let is_beside = |file: &Path| file.parent().is_some_and(|folder| folders.contains(folder));
    session.workspace.sources(|file| is_beside(file) && ambient::bodies_bear_on_others(file))
}

fn ignored_code(session: &WorkspaceSession, config: &Config) -> Vec<(PathBuf, Dependencies)> {
    // A plain script that is ignored is a bundle.
    let is_typed = |file: &Path| is_code(config, file) && !is_plain_script(file);
    let mut known = std::mem::take(&mut lock(&session.history).ignored_code);
    let files = known.list(&session.workspace, is_typed);
    lock(&session.history).ignored_code = known;
    files
}

/// The files of the projects that `settings` configure, or that hold one of `members`.
fn projects_of(
    session: &WorkspaceSession,
    settings: &[PathBuf],
    members: &[PathBuf],
) -> Result<Vec<PathBuf>> {
    if settings.is_empty() && members.is_empty() {
        return Ok(Vec::new());
    }
    let routes = members.iter().filter_map(|file| session.route(file).ok());
    let project = |launch: &LaunchPlan| (launch.name().to_owned(), launch.root.clone());
    let projects: HashSet<_> =
        routes.flat_map(|route| Vec::from_iter(route.servers.iter().map(|each| project(each)))).collect();
    let mut files = session.known_files(&session.workspace.root)?;
    files.retain(|file| {
        let Ok(route) = session.route(file) else { return false };
        route.servers.iter().any(|launch| {
            let configures = |setting: &PathBuf| {
                (setting.starts_with(&launch.root) || file.starts_with(setting.with_file_name("")))
                    && inputs::is_setting(launch.config.spec, setting)
            };
            settings.iter().any(configures) || projects.contains(&project(launch))
        })
    });
    Ok(files)
}

/// For a family with no import graph: the files below each manifest that names the folder of a project
/// with one of `files`, as it does to depend on that project.
fn in_dependent_projects(session: &WorkspaceSession, ties: &Ties, files: &[PathBuf]) -> Vec<PathBuf> {
    let routes = files.iter().filter_map(|file| session.route(file).ok());
    let launches = routes.filter_map(|route| route.servers.first().cloned());
    let projects: BTreeMap<_, _> = launches.map(|launch| (launch.root.clone(), launch)).collect();
    let mut folders = Vec::new();
    for (root, launch) in projects.iter().filter(|(root, _)| **root != session.workspace.root) {
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let is_other = |file: &Path| !file.starts_with(root) && inputs::is_setting(launch.config.spec, file);
        folders.extend(search::scan(&session.workspace.sources(is_other), |manifest, text| {
            if is_mentioned(text.as_str(), &name) { manifest.parent().map(Path::to_owned) } else { None }
        }));
    }
    let members = ties.graph.members().map(|(file, _)| file);
    members.filter(|file| folders.iter().any(|folder| file.starts_with(folder))).map(Path::to_owned).collect()
}

/// Whether a compiler's options may include this header in files that do not name it.
fn is_named_by_build(session: &WorkspaceSession, file: &Path) -> bool {
    if !ambient::is_header(file) {
        return false;
    }
    let Ok(route) = session.route(file) else { return false };
    let options: Vec<_> = route.servers.iter().flat_map(|launch| signposts(launch)).collect();
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let names_it = |path| {
        read_bytes(path, u64::MAX).is_ok_and(|bytes| is_mentioned(&String::from_utf8_lossy(&bytes), &name))
    };
    options.iter().map(PathBuf::as_path).any(names_it)
}

fn source_of(file: &Path, version: &Version) -> Option<Source> {
    Some(Source::new(file.into(), decode(version, file)?))
}

/// The modules that only one of the two texts imports, where that can change what a project holds.
fn shifted_imports(file: &Path, revision: &Revision) -> BTreeSet<String> {
    if !ambient::imports_shape_project(file) {
        return BTreeSet::new();
    }
    let [before, after] = [&revision.before, &revision.after].map(|version| {
        let imports = source_of(file, version).map(|source| syntax_of(file).dependencies(&source).imports);
        BTreeSet::from_iter(imports.unwrap_or_default().iter().map(|(module, _)| module.clone()))
    });
    &before ^ &after
}

/// Whether the file was global, or what it loads for its globals has changed. The import graph knows
/// only what is global now.
fn alters_globals(file: &Path, revision: &Revision) -> bool {
    let [before, after] = [&revision.before, &revision.after].map(|version| source_of(file, version));
    let [old, new] = [&before, &after].map(|source| source.iter().flat_map(ambient::directives));
    before.as_ref().is_some_and(|source| syntax_of(file).is_global(source))
        || (ambient::imports_shape_project(file) && !old.eq(new))
}

/// Whether other files can tell the two texts apart.
fn shows(file: &Path, revision: &Revision) -> bool {
    let visible = |version| Some(visible_text(&source_of(file, version)?));
    match (visible(&revision.before), visible(&revision.after)) {
        (Some(before), Some(after)) if revision.is_exact => before != after,
        _ => true,
    }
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
