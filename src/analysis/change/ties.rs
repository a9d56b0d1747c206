//! The import graph of one family, and the ties between its files that the graph lacks.
//!
//! The graph holds only sources, and only imports that can be resolved without the server. So an import
//! that leads to no source is taken to lead to each file of its name, and ignored code passes a change on.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::analysis::audit::Family;
use crate::analysis::dependents::{ImportGraph, Through};
use crate::dialect::ambient::{Roots, loads_no_code, makes_folders_importable};
use crate::dialect::import_name;
use crate::dialect::syntax::{Dependencies, Modules};
use crate::session::WorkspaceSession;

pub struct Ties<'a> {
    pub family: Family,
    pub graph: ImportGraph<'a>,
    root: &'a Path,
    /// Those of all sources.
    keys: OnceCell<HashSet<PathBuf>>,
    namesakes: OnceCell<HashMap<String, Namesakes>>,
}

/// The sources of one name, and the imports that end in it.
#[derive(Default)]
struct Namesakes {
    files: Vec<PathBuf>,
    /// Each importer, and the module as it writes it.
    imports: Vec<(PathBuf, String)>,
}

impl<'a> Ties<'a> {
    /// For the family of `file`.
    pub fn of(session: &'a WorkspaceSession, file: &Path) -> Ties<'a> {
        Ties {
            family: Family::of(session, file),
            graph: ImportGraph::new(session, Family::of(session, file)),
            root: &session.workspace.root,
            keys: OnceCell::new(),
            namesakes: OnceCell::new(),
        }
    }

    fn leads_nowhere(&self, modules: &dyn Modules, importer: &Path, module: &str) -> bool {
        let all = || self.graph.members().flat_map(|(file, _)| modules.keys_of(file)).collect();
        let keys = self.keys.get_or_init(all);
        !modules.resolve(importer, module).iter().any(|key| keys.contains(key))
    }

    /// The sources that pass `is_open`, and have an import that leads nowhere and ends in the name of one
    /// of `files`. A search path, a symlink or an alias that only the server knows may lead it there.
    pub fn namesake_importers(&self, files: &[PathBuf], is_open: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let names: HashSet<_> = files.iter().flat_map(|file| names_of(file)).collect();
        self.stray_importers(is_open, |module| names.contains(last_name(module)))
    }

    /// As `namesake_importers`, for files that come or go. Those can also hide a package of their name,
    /// and take with them a folder that is imported.
    pub fn importers_through(&self, files: &[PathBuf], is_open: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let names: HashSet<_> = files.iter().map(|file| import_name(file)).collect();
        let folders = self.folders_of_only(files);
        let mut found = self.stray_importers(&is_open, |module| {
            let first = module.split(['.', '/']).next().unwrap_or(module);
            names.contains(first) || folders.contains(last_name(module))
        });
        found.extend(self.namesake_importers(files, is_open));
        found
    }

    /// The names of the folders that only `files` make importable.
    fn folders_of_only<'f>(&self, files: &'f [PathBuf]) -> HashSet<&'f str> {
        let own = files.iter().filter(|file| makes_folders_importable(file));
        let mut folders: HashSet<_> = own.flat_map(|file| file.ancestors().skip(1)).collect();
        if folders.is_empty() {
            return HashSet::new();
        }
        let files: HashSet<_> = files.iter().map(PathBuf::as_path).collect();
        for (other, _) in self.graph.members().filter(|(file, _)| !files.contains(file)) {
            for folder in other.ancestors().skip(1) {
                folders.remove(folder);
            }
        }
        folders.into_iter().filter_map(|folder| folder.file_name()?.to_str()).collect()
    }

    fn stray_importers(&self, is_open: impl Fn(&Path) -> bool, fits: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let Some(modules) = self.graph.modules() else { return Vec::new() };
        let mut found = Vec::new();
        for (file, dependencies) in self.graph.members().filter(|(file, _)| is_open(file)) {
            let mut imports = dependencies.imports.iter();
            if imports.any(|(module, _)| fits(module) && self.leads_nowhere(modules, file, module)) {
                found.push(file.to_owned());
            }
        }
        found
    }

    /// Those of `ignored` that import one of `files`. For one that is global, that is the whole family too.
    pub fn ignored_importers(&self, files: &[PathBuf], ignored: &[(PathBuf, Dependencies)]) -> Vec<PathBuf> {
        let (Some(modules), false) = (self.graph.modules(), ignored.is_empty()) else { return Vec::new() };
        let keys: HashSet<_> = files.iter().flat_map(|file| modules.keys_of(file)).collect();
        let (mut found, mut is_any_global) = (Vec::new(), false);
        for (file, dependencies) in ignored.iter().filter(|(file, _)| self.family.holds(file)) {
            let imported = dependencies.imports.iter().flat_map(|(module, _)| modules.resolve(file, module));
            if imported.chain(modules.seen_by(file)).any(|key| keys.contains(&key)) {
                found.push(file.clone());
                is_any_global |= dependencies.is_global;
            }
        }
        if is_any_global {
            found.extend(self.graph.members().map(|(file, _)| file.to_owned()));
        }
        found
    }

    /// Whether the project of `importer` holds the same files with and without these imports. It does if
    /// each leads to a root of the project, or is also the import of a root for which it `is_steady`.
    pub fn project_keeps(
        &self,
        importer: &Path,
        imports: &BTreeSet<String>,
        is_steady: impl Fn(&Path, &str) -> bool,
    ) -> bool {
        let Some(modules) = self.graph.modules() else { return false };
        // With no config, each file is a project of its own.
        let Some(roots) = Roots::beside(importer, self.root) else { return true };
        imports.iter().all(|module| {
            let keys = modules.resolve(importer, module);
            let Some(namesakes) = self.namesakes(last_name(module)) else {
                return loads_no_code(importer, module);
            };
            let mut targets: Vec<_> = namesakes.files.iter().collect();
            targets.retain(|file| modules.keys_of(file).iter().any(|key| keys.contains(key)));
            let is_root = !targets.is_empty()
                && !modules.is_dependency(module)
                && targets.iter().all(|file| roots.holds(file));
            let keeps_it = |(file, other): &(PathBuf, String)| {
                is_steady(file, other)
                    && modules.resolve(file, other).first() == keys.first()
                    && roots.holds(file)
            };
            is_root || namesakes.imports.iter().any(keeps_it) || loads_no_code(importer, module)
        })
    }

    /// The roots of the other projects that hold `importer` by importing it, and with it all that it loads.
    pub fn borrowers(&self, importer: &Path) -> Vec<PathBuf> {
        let own = Roots::beside(importer, self.root);
        let mut projects = Vec::<Roots>::new();
        for file in self.graph.dependents_of(&[importer.to_owned()], Through::AnyImport) {
            if !own.iter().chain(&projects).any(|roots| roots.holds(&file)) {
                projects.extend(Roots::beside(&file, self.root).filter(|roots| roots.holds(&file)));
            }
        }
        let members = self.graph.members().map(|(file, _)| file);
        members
            .filter(|file| projects.iter().any(|roots| roots.any_lists(file)))
            .map(Path::to_owned)
            .collect()
    }

    fn namesakes(&self, name: &str) -> Option<&Namesakes> {
        let index = || {
            let mut all = HashMap::<_, Namesakes>::new();
            for (file, dependencies) in self.graph.members() {
                for name in names_of(file) {
                    all.entry(name).or_default().files.push(file.to_owned());
                }
                for (module, _) in dependencies.imports.iter() {
                    let entry = all.entry(last_name(module).to_owned()).or_default();
                    entry.imports.push((file.to_owned(), module.clone()));
                }
            }
            all
        };
        self.namesakes.get_or_init(index).get(name)
    }
}

/// `b` in `a.b`, `./b` and `a/b.js`.
fn last_name(module: &str) -> &str {
    match module.rsplit_once('/') {
        Some((_, file)) => before_extensions(file),
        None => module.rsplit('.').next().unwrap_or(module),
    }
}

fn before_extensions(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// What `last_name` can give for an import of this file.
fn names_of(file: &Path) -> BTreeSet<String> {
    let own = file.file_name().unwrap_or_default().to_string_lossy();
    [&*import_name(file), &*own].map(|name| before_extensions(name).to_owned()).into()
}
