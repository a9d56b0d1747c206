//! The files that can feel a new version of an installed package. Only one version is installed, so their
//! earlier state cannot be checked.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::audit::Family;
use super::change::revision::{Revisions, decode};
use super::dependents::{ImportGraph, Through};
use crate::config::catalogue::CATALOGUE;
use crate::dialect::{installed, packages};
use crate::session::WorkspaceSession;
use crate::workspace::versions::Version;

/// Each file with a package that it imports, however indirectly, and that `lists` change or that needs one
/// which they change.
pub fn exposed(session: &WorkspaceSession, lists: &Revisions) -> BTreeMap<PathBuf, String> {
    let mut exposed = BTreeMap::new();
    for (list, revision) in lists {
        let (Some(family), Some(folder)) = (packages::listed_for(list), list.parent()) else { continue };
        let text = |version: &Version| decode(version, list).map(|text| text.as_str().to_owned());
        let (Some(before), Some(after)) = (text(&revision.before), text(&revision.after)) else { continue };
        let changed = packages::changed(&before, &after);
        let files = session.workspace.sources(|file| CATALOGUE.family_of(file) == Some(family));
        let Some(sample) = files.first().filter(|_| !changed.is_empty()) else { continue };
        let changed = installed::reached_by(family, folder, changed);
        let graph = ImportGraph::new(session, Family::of(session, sample));
        let Some(modules) = graph.modules() else { continue };
        let own: HashSet<_> = files.iter().flat_map(|file| modules.keys_of(file)).collect();

        let mut importers = BTreeMap::<String, Vec<PathBuf>>::new();
        for (file, dependencies) in graph.members().filter(|(file, _)| file.starts_with(folder)) {
            for (module, _) in dependencies.imports.iter() {
                let package = packages::of_module(family, module);
                if changed.contains(&package)
                    && !modules.resolve(file, module).iter().any(|key| own.contains(key))
                {
                    importers.entry(package).or_default().push(file.to_owned());
                }
            }
        }
        for (package, direct) in importers {
            let indirect = graph.dependents_of(&direct, Through::AnyImport);
            exposed.extend(direct.into_iter().chain(indirect).map(|file| (file, package.clone())));
        }
    }
    exposed
}
