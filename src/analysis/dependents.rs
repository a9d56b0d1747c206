//! The files whose diagnostics can depend on other files.
//!
//! What must hold: the answer may be too large, but never too small.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::audit::Family;
use crate::config::catalogue::CATALOGUE;
use crate::dialect::syntax::{Dependencies, Modules, Source};
use crate::dialect::{Contents, import_name, syntax_of};
use crate::session::WorkspaceSession;
use crate::workspace::digests::Digested;
use crate::workspace::search;
use crate::workspace::text::Text;
use crate::workspace::words::is_mentioned;

#[derive(Clone, Copy, PartialEq)]
pub enum Through {
    AnyImport,
    /// Only those that pass on all of a module's names.
    Stars,
}

/// Who imports what, among the files of one family.
pub struct ImportGraph<'a> {
    session: &'a WorkspaceSession,
    all: Digested<Dependencies>,
    /// The numbers in `all` of the family's files.
    members: Vec<usize>,
    modules: Option<Box<dyn Modules>>,
    /// By key: each importer's number, and whether it imports with a star.
    importers: HashMap<PathBuf, Vec<(usize, bool)>>,
}

impl<'a> ImportGraph<'a> {
    pub fn new(session: &'a WorkspaceSession, family: Family) -> ImportGraph<'a> {
        let workspace = &session.workspace;
        let is_code = |file: &Path| {
            !CATALOGUE.is_markup(file) && session.config().is_ok_and(|config| config.knows(file))
        };
        let all = session.dependencies.get(|| workspace.sources(is_code), crate::dialect::dependencies_of);
        let members: Vec<_> = (0..all.len()).filter(|number| family.holds(&all[*number].0)).collect();
        let modules = family.syntax.modules(workspace);
        let mut importers = HashMap::<_, Vec<_>>::new();
        if let Some(modules) = &modules {
            for number in &members {
                let (file, dependencies) = &all[*number];
                for (module, is_star) in dependencies.imports.iter() {
                    for key in modules.resolve(file, module) {
                        importers.entry(key).or_default().push((*number, *is_star));
                    }
                }
                for key in modules.seen_by(file) {
                    importers.entry(key).or_default().push((*number, false));
                }
            }
        }
        ImportGraph { session, all, members, modules, importers }
    }

    pub fn members(&self) -> impl Iterator<Item = (&Path, &Dependencies)> {
        self.members.iter().map(|number| (&*self.all[*number].0, &self.all[*number].1))
    }

    /// `None` if any file of a project may depend on any other.
    pub fn modules(&self) -> Option<&dyn Modules> {
        self.modules.as_deref()
    }

    /// Those that import `file` themselves, or `None` if any file may see it. It need not exist.
    fn importer_numbers(&self, file: &Path, through: Through) -> Option<BTreeSet<usize>> {
        let keys = self.modules.as_ref()?.keys_of(file);
        let importers = keys.iter().filter_map(|key| self.importers.get(key)).flatten();
        let chosen = importers.filter(|(_, is_star)| *is_star || through == Through::AnyImport);
        Some(chosen.map(|(number, _)| *number).collect())
    }

    /// Those that may import `file` themselves.
    pub fn importers_of(&self, file: &Path) -> Vec<PathBuf> {
        let numbers = self.importer_numbers(file, Through::AnyImport).unwrap_or_default();
        numbers.into_iter().map(|number| self.all[number].0.to_path_buf()).collect()
    }

    /// All that can depend on `changed`, the nearest first.
    pub fn dependents_of(&self, changed: &[PathBuf], through: Through) -> Vec<PathBuf> {
        let globals = self.members.iter().map(|number| &self.all[*number]).filter(|(_, each)| each.is_global);
        let globals: BTreeSet<&Path> = globals.map(|(file, _)| &**file).collect();
        let mut reached = vec![false; self.all.len()];
        let mut order: Vec<&Path> = changed.iter().map(PathBuf::as_path).collect();
        let mut whole_projects = BTreeSet::new();
        let mut next = 0;
        while let Some(file) = order.get(next).copied() {
            next += 1;
            let direct = self.importer_numbers(file, through);
            let is_seen_by_all =
                through == Through::AnyImport && (direct.is_none() || globals.contains(file));
            let mut found: Vec<_> = direct.into_iter().flatten().collect();
            if is_seen_by_all
                && let Some(project) = self.project_of(file)
                && whole_projects.insert(project.clone())
            {
                found.extend(self.members.iter().filter(|number| self.all[**number].0.starts_with(&project)));
            }
            for number in found {
                if !std::mem::replace(&mut reached[number], true) {
                    order.push(&self.all[number].0);
                }
            }
        }
        order[changed.len()..].iter().map(|file| file.to_path_buf()).collect()
    }

    /// Whether one of these files may be imported once `contents` are laid over the disk.
    pub fn imports_any(&self, files: &[PathBuf], contents: &Contents) -> bool {
        let members = self.members.iter().map(|number| &*self.all[*number].0);
        let mut sources = contents.iter().filter_map(|(file, bytes)| {
            let text = Text::decode(bytes.as_ref()?.to_vec(), file).ok()?;
            Some(Source::new(file.as_path().into(), Arc::new(text)))
        });
        let Some(modules) = &self.modules else {
            let names: Vec<_> = files.iter().map(|file| import_name(file)).collect();
            let names_one = |text: &str| names.iter().any(|name| is_mentioned(text, name));
            let kept: Vec<_> =
                members.filter(|file| !contents.contains_key(*file)).map(Path::to_owned).collect();
            return sources.any(|source| names_one(source.as_str()))
                || search::scan(&kept, |_, text| Some(names_one(text.as_str()))).contains(&true);
        };
        let keys: BTreeSet<_> = files.iter().flat_map(|file| modules.keys_of(file)).collect();
        let mut importers = keys.iter().filter_map(|key| self.importers.get(key)).flatten();
        let imports_one = |source: Source| {
            let imports = syntax_of(&source.path).dependencies(&source).imports;
            let resolved = imports.iter().flat_map(|(module, _)| modules.resolve(&source.path, module));
            resolved.chain(modules.seen_by(&source.path)).any(|key| keys.contains(&key))
        };
        importers.any(|(number, _)| !contents.contains_key(&*self.all[*number].0)) || sources.any(imports_one)
    }

    fn project_of(&self, file: &Path) -> Option<PathBuf> {
        Some(self.session.route(file).ok()?.servers.first()?.root.clone())
    }
}

/// All that can depend on `changed`, which may be of several families.
pub fn dependents(session: &WorkspaceSession, changed: &[PathBuf], through: Through) -> Vec<PathBuf> {
    let mut groups = Vec::<(Family, Vec<PathBuf>)>::new();
    for file in changed {
        let family = Family::of(session, file);
        match groups.iter_mut().find(|(known, _)| known.is_same(&family)) {
            Some((_, files)) => files.push(file.clone()),
            None if family.holds(file) && !family.is_markup => groups.push((family, vec![file.clone()])),
            None => {}
        }
    }
    let of_family =
        |(family, files): (Family, Vec<_>)| ImportGraph::new(session, family).dependents_of(&files, through);
    groups.into_iter().flat_map(of_family).collect()
}
