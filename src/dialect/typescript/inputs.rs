//! The paths by which a TypeScript project reaches beyond its folder.
//!
//! For those the native server asks to watch their common parent, which is mostly too much to follow.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::dialect::outside::Input;
use crate::workspace::paths::resolved;
use crate::workspace::text::Text;
use crate::workspace::{Workspace, paths};

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// What stands before a module's name.
const KEYWORDS: [&str; 4] = ["from", "import", "require", "<reference path"];
const EXTENSIONS: [&str; 12] =
    ["ts", "tsx", "mts", "cts", "d.ts", "d.mts", "d.cts", "js", "jsx", "mjs", "cjs", "json"];

/// The names of modules in a source.
fn specifiers(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(QUOTES).filter_map(|(start, _)| {
        let rest = &text[start + 1..];
        let before = text[..start].trim_end_matches(|next: char| next.is_whitespace() || "(=".contains(next));
        if !KEYWORDS.iter().any(|word| before.ends_with(word)) {
            return None;
        }
        rest.split(|next| QUOTES.contains(&next) || next == '\n').next()
    })
}

/// The files that a module's path may stand for.
fn candidates(module: &Path) -> Vec<PathBuf> {
    let has_extension = module.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known));
    let mut stems = vec![if has_extension { module.with_extension("") } else { module.to_owned() }];
    if module.is_dir() {
        stems.push(module.join("index"));
    }
    stems.iter().flat_map(|stem| EXTENSIONS.map(|extension| stem.with_added_extension(extension))).collect()
}

/// `aliased` are folders that an alias may stand for.
pub fn named_by(root: &Path, file: &Path, text: &str, aliased: &[PathBuf]) -> Vec<Input> {
    let folder = file.parent().unwrap_or(file);
    let mut inputs = Vec::new();
    for written in specifiers(text) {
        if !written.starts_with(['.', '/']) {
            let tails = written.match_indices('/').map(|(slash, _)| &written[slash + 1..]).chain([written]);
            let modules = tails.flat_map(|tail| aliased.iter().map(move |folder| resolved(folder, tail)));
            let files = modules.flat_map(|module| candidates(&module)).filter(|file| file.exists());
            inputs.extend(files.map(Input::File));
            continue;
        }
        let module = resolved(folder, written);
        if module.starts_with(root) {
            continue;
        }
        let mut files = candidates(&module);
        // To a bundler a leading slash means the project's folder, so most of these will never exist.
        if written.starts_with('/') {
            files.retain(|file| file.exists());
        }
        inputs.extend(files.into_iter().map(Input::File));
        // Its manifest may name any file in it.
        if module.join("package.json").is_file() {
            inputs.push(Input::Folder(module));
        }
    }
    inputs
}

/// What the config files below `root` name, and the packages that are linked in beside them.
pub fn configured(root: &Path, workspace: &Workspace) -> Vec<Input> {
    let is_config = |file: &Path| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        (name.starts_with("tsconfig") || name.starts_with("jsconfig")) && name.ends_with(".json")
    };
    let mut unread = workspace.sources(|file| file.starts_with(root) && is_config(file));
    let mut seen: HashSet<_> = unread.iter().cloned().collect();
    let mut inputs = Vec::new();
    while let Some(config) = unread.pop() {
        let (Some(folder), Some(settings)) = (config.parent(), read(&config)) else { continue };
        inputs.extend(linked_packages(&folder.join("node_modules")).into_iter().map(Input::Folder));
        for written in paths_in(&settings) {
            // Of a pattern, the folders before its first wildcard.
            let fixed: Vec<_> = written.split('/').take_while(|part| !part.contains(['*', '?'])).collect();
            let path = resolved(folder, fixed.join("/"));
            if path.is_dir() || written.contains('*') {
                inputs.push(Input::Folder(path));
                continue;
            }
            inputs.extend(candidates(&path).into_iter().map(Input::File));
            if path.extension().is_some_and(|own| own == "json") && seen.insert(path.clone()) {
                unread.push(path);
            }
        }
    }
    inputs
}

fn read(config: &Path) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(Text::read(config).ok()?.as_str(), &Default::default()).ok()
}

/// The paths of a config file's inputs.
fn paths_in(settings: &Value) -> Vec<&str> {
    const PLACES: [&str; 7] = [
        "/extends",
        "/files",
        "/include",
        "/references",
        "/compilerOptions/paths",
        "/compilerOptions/rootDirs",
        "/compilerOptions/typeRoots",
    ];
    let mut values: Vec<_> = PLACES.iter().filter_map(|place| settings.pointer(place)).collect();
    let mut found = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            Value::String(text) => found.push(text.as_str()),
            Value::Array(items) => values.extend(items),
            Value::Object(fields) => values.extend(fields.values()),
            _ => {}
        }
    }
    found
}

/// Where the symlinks among installed packages lead, as `npm link` leaves them.
fn linked_packages(packages: &Path) -> Vec<PathBuf> {
    let mut targets = Vec::new();
    for entry in packages.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            targets.push(paths::real(&entry.path()));
        } else if entry.file_name().as_encoded_bytes().starts_with(b"@") {
            targets.extend(linked_packages(&entry.path()));
        }
    }
    targets
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_name_a_module_is_found() {
        let text = "/// <reference path=\"../a.d.ts\" />\nimport '../b';\nexport * from\n \"./c\";\n\
                    require ( '/d' ); import(`../e`); import x from 'package'; <a path='/f'/>";
        assert_eq!(Vec::from_iter(specifiers(text)), ["../a.d.ts", "../b", "./c", "/d", "../e", "package"]);
    }
}
