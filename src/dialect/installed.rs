//! The npm and Python packages that are installed for a project, and what each needs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::packages::normal;
use crate::workspace::paths;

/// All names are as `packages::of_module` gives them.
struct Package {
    name: String,
    needs: Vec<String>,
    imported_as: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    name: String,
    dependencies: BTreeMap<String, IgnoredAny>,
    peer_dependencies: BTreeMap<String, IgnoredAny>,
}

/// The names by which code in `folder` imports one of the `changed` packages, or one that needs it.
pub fn reached_by(family: &str, folder: &Path, mut changed: BTreeSet<String>) -> BTreeSet<String> {
    let mut waiting = if family == "python" { for_python(folder) } else { for_scripts(folder) };
    let mut imported = BTreeSet::new();
    loop {
        let is_reached = |package: &mut Package| {
            changed.contains(&package.name) || package.needs.iter().any(|name| changed.contains(name))
        };
        let reached: Vec<_> = waiting.extract_if(.., is_reached).collect();
        if reached.is_empty() {
            return &changed | &imported;
        }
        for package in reached {
            changed.insert(package.name);
            imported.extend(package.imported_as);
        }
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn for_scripts(project: &Path) -> Vec<Package> {
    let bare = |name: &String| normal(name.trim_start_matches("@types/"));
    let mut lists: Vec<_> = project.ancestors().map(|folder| folder.join("node_modules")).collect();
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some(list) = lists.pop() {
        for entry in entries(&list).into_iter().filter(|entry| seen.insert(paths::real(entry))) {
            let Ok(bytes) = fs::read(entry.join("package.json")) else {
                // A scope, or a part of pnpm's store. Other hidden folders are caches.
                let name = entry.file_name().unwrap_or_default().to_string_lossy();
                if !name.starts_with('.') || name == ".pnpm" {
                    lists.push(entry);
                }
                continue;
            };
            let manifest: Manifest = serde_json::from_slice(&bytes).unwrap_or_default();
            let needs = manifest.dependencies.keys().chain(manifest.peer_dependencies.keys()).map(bare);
            found.push(Package {
                name: bare(&manifest.name),
                needs: needs.collect(),
                imported_as: Vec::new(),
            });
            lists.push(entry.join("node_modules"));
        }
    }
    found
}

fn for_python(project: &Path) -> Vec<Package> {
    let mut prefixes = vec![project.join(".venv"), project.join("venv")];
    prefixes.extend(std::env::var_os("VIRTUAL_ENV").map(PathBuf::from));
    prefixes
        .extend(which::which("python3").ok().and_then(|program| Some(program.parent()?.parent()?.into())));
    let versions = prefixes.iter().flat_map(|prefix| entries(&prefix.join("lib")));
    let lists = versions.flat_map(|folder| ["site-packages", "dist-packages"].map(|name| folder.join(name)));
    lists.flat_map(|list| entries(&list)).filter_map(|entry| distribution(&entry)).collect()
}

/// `None` unless it is a `.dist-info` folder.
fn distribution(folder: &Path) -> Option<Package> {
    let metadata = fs::read_to_string(folder.join("METADATA")).ok()?;
    let record = fs::read_to_string(folder.join("RECORD")).unwrap_or_default();
    let leading_name = |text: &str| {
        normal(
            text.split(|next: char| !next.is_alphanumeric() && !"-_".contains(next)).next().unwrap_or(text),
        )
    };
    let field = |key: &'static str| metadata.lines().filter_map(move |line| line.strip_prefix(key));
    let tops: BTreeSet<_> = record.lines().map(leading_name).collect();
    Some(Package {
        name: leading_name(field("Name: ").next()?),
        needs: field("Requires-Dist: ").filter(|line| !line.contains("extra ==")).map(leading_name).collect(),
        imported_as: tops.iter().map(|top| top.trim_end_matches("_stubs").to_owned()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_reaches_what_needs_the_package_under_each_name_that_it_is_imported_by() {
        let project = tempfile::tempdir().unwrap();
        let site = ".venv/lib/python3.12/site-packages";
        for (path, text) in [
            ("node_modules/@a/top/package.json", r#"{"name": "@a/top", "dependencies": {"middle": "1"}}"#),
            ("node_modules/apart/package.json", r#"{"name": "apart"}"#),
            (
                "node_modules/.pnpm/middle@1/node_modules/middle/package.json",
                r#"{"name": "middle", "peerDependencies": {"@types/base": "1"}}"#,
            ),
            (&format!("{site}/top-1.dist-info/METADATA"), "Name: Py-Top\nRequires-Dist: Base (>=1)\n"),
            (&format!("{site}/top-1.dist-info/RECORD"), "summit/__init__.py,,\n"),
            (
                &format!("{site}/apart-1.dist-info/METADATA"),
                "Name: apart\nRequires-Dist: base; extra == 'a'\n",
            ),
        ] {
            fs::create_dir_all(project.path().join(path).parent().unwrap()).unwrap();
            fs::write(project.path().join(path), text).unwrap();
        }
        let reached = |family| Vec::from_iter(reached_by(family, project.path(), ["base".to_owned()].into()));
        assert_eq!(reached("typescript"), ["@a/top", "base", "middle"]);
        assert_eq!(reached("python"), ["base", "py_top", "summit"]);
    }
}
